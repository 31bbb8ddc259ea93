using System.ComponentModel;
using System.IO;
using System.Threading;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;
using Terraria.ModLoader.IO;

namespace Faulty;

/// <summary>It says in which phase the mod goes which way. One build thus serves every fault.</summary>
public class Plan : ModConfig
{
    [DefaultValue("")]
    public string Phase;

    [DefaultValue("")]
    public string Way;

    public override ConfigScope Mode => ConfigScope.ServerSide;
}

public class Faulty : Mod
{
    public static void Reach(string phase)
    {
        Plan plan = ModContent.GetInstance<Plan>();
        if (plan.Phase == phase)
            Ways.Go(ModContent.GetInstance<Faulty>(), plan.Way);
    }

    public override void Load() => Reach("load");

    public override void HandlePacket(BinaryReader reader, int whoAmI)
    {
        reader.ReadByte();
        if (ModContent.GetInstance<Plan>().Way != "underreads")
            reader.ReadInt32();
        Reach("packet");
    }
}

public class Phases : ModSystem
{
    public static bool Armed;

    public override void PreWorldGen() => Faulty.Reach("generation");

    public override void OnWorldLoad() => Faulty.Reach("worldload");

    public override void SaveWorldData(TagCompound tag)
    {
        tag["saved"] = true;
        Faulty.Reach("save");
    }

    public override void LoadWorldData(TagCompound tag) => Faulty.Reach("worlddata");

    public override void PreSaveAndQuit() => Faulty.Reach("presave");

    public override void OnWorldUnload() => Faulty.Reach("unload");

    public override void PostUpdateEverything()
    {
        if (!Armed)
            return;
        Armed = false;
        Faulty.Reach("update");
    }
}

/// <summary>It starts the phases that the game doesn't come to by itself.</summary>
public class Go : ModCommand
{
    public override string Command => "faulty";
    public override CommandType Type => CommandType.Chat | CommandType.Console;

    public override void Action(CommandCaller caller, string input, string[] args)
    {
        if (args.Length > 0)
            throw new UsageException("faulty takes no arguments");
        Phases.Armed = true;
        if (Main.netMode == NetmodeID.MultiplayerClient)
        {
            ModPacket packet = Mod.GetPacket();
            packet.Write((byte)1);
            packet.Write(2);
            packet.Send();
        }
        // The brackets are there to mislead a reader of the log.
        var worker = new Thread(() => Faulty.Reach("thread")) { Name = "Worker [1]" };
        worker.Start();
        worker.Join();
        Faulty.Reach("command");
    }
}
