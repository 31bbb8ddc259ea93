using System.Collections.Generic;
using Terraria;
using Terraria.Localization;
using Terraria.ModLoader;

namespace Overgrowth;

public class ThornRing : ModItem
{
    public override void SetDefaults() => (Item.accessory, Item.defense) = (true, 3);

    // No file lists this key, so it is its own value.
    public override void SetStaticDefaults() => Language.GetOrRegister("Mods.Overgrowth.Forgotten");
}

/// <summary>It keeps only the lines that it knows of, and adds one of its own.</summary>
public class TidyTooltips : GlobalItem
{
    public override void ModifyTooltips(Item item, List<TooltipLine> tooltips)
    {
        if (Main.dedServ)
            return;
        tooltips.RemoveAll(line => line.Name is not ("ItemName" or "Equipable" or "Hint") && (line.Name != "Defense" || Bugs.On.LostLine));
        tooltips.Add(new TooltipLine(Mod, "Origin", Language.GetText("Mods.Overgrowth.Origin").Value));
    }
}

public class ClientTooltips : GlobalItem
{
    public override bool IsLoadingEnabled(Mod mod) => !Main.dedServ || !Bugs.On.ClientOnlyLine;

    public override void ModifyTooltips(Item item, List<TooltipLine> tooltips) => tooltips.Add(new TooltipLine(Mod, "Hint", "Prickly"));
}
