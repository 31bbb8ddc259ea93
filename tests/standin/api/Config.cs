namespace Terraria.ModLoader.Config;

public enum ConfigScope
{
    ServerSide,
    ClientSide,
}

public abstract class ModConfig
{
    public Mod Mod { get; internal set; }
    public string Name { get; internal set; }
    public abstract ConfigScope Mode { get; }

    public virtual void OnLoaded() { }
}
