// Content for the tests of the bot, of crafting and of talking. It also builds in the real game.
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.IO;

// tmlrun builds mods unoptimised, which changes where a stack frame points.
[assembly: System.Diagnostics.Debuggable(true, true)]

namespace Market;

/// <summary>Two wood make one, at a work bench.</summary>
public class Token : ModItem
{
    public override void SetDefaults() => (Item.maxStack, Item.value) = (99, 10);

    public override void AddRecipes() => CreateRecipe().AddIngredient(ItemID.Wood, 2).AddTile(TileID.WorkBenches).Register();
}

/// <summary>It sells tokens, and in hardmode also gel.</summary>
public class Trader : ModNPC
{
    public override void SetDefaults() => (NPC.width, NPC.height, NPC.lifeMax, NPC.friendly) = (18, 40, 250, true);

    public override bool CanChat() => true;

    public override string GetChat() => "Tokens for sale.";

    public override void SetChatButtons(ref string button, ref string button2) => (button, button2) = ("Shop", "Gossip");

    public override void AddShops() => new NPCShop(Type).Add(ModContent.ItemType<Token>()).Add(ItemID.Gel, Condition.Hardmode).Register();

    public override void OnChatButtonClicked(bool firstButton, ref string shopName)
    {
        if (firstButton)
            shopName = "Shop";
        else
            Main.npcChatText = "Nothing new.";
    }
}

/// <summary>An enemy that stands still, and dies of a few hits.</summary>
public class Scarecrow : ModNPC
{
    public override void SetDefaults() => (NPC.width, NPC.height, NPC.lifeMax, NPC.knockBackResist) = (18, 40, 20, 0);
}

/// <summary>The player is in it while it rains.</summary>
public class Puddles : ModBiome
{
    public override bool IsBiomeActive(Player player) => Main.raining;
}

/// <summary>It counts how often its player has entered a world.</summary>
public class Visits : ModPlayer
{
    private int count;

    public override void OnEnterWorld() => count++;

    public override void SaveData(TagCompound tag) => tag["count"] = count;

    public override void LoadData(TagCompound tag) => count = tag.GetInt("count");
}

/// <summary>A server doesn't load it.</summary>
[Autoload(Side = ModSide.Client)]
public class Panel : ModSystem
{
    public int Shown;
}

/// <summary>It is right in a real game, where only clients run it. On a bot it needs a client.</summary>
public class ShowPanel : ModCommand
{
    public override string Command => "panel";
    public override CommandType Type => CommandType.Chat;

    public override void Action(CommandCaller caller, string input, string[] args) => ModContent.GetInstance<Panel>().Shown++;
}

/// <summary>The same code is a fault here, because a server runs it.</summary>
public class ShowPanelToAll : ModCommand
{
    public override string Command => "panelforall";
    public override CommandType Type => CommandType.World;

    public override void Action(CommandCaller caller, string input, string[] args) => ModContent.GetInstance<Panel>().Shown++;
}

/// <summary>Its field is null on every side, but nothing tells that from one that only a client sets.</summary>
public class ShowTitle : ModCommand
{
    public static string Title;

    public override string Command => "title";
    public override CommandType Type => CommandType.Chat;

    public override void Action(CommandCaller caller, string input, string[] args) => caller.Reply(Title.Trim());
}
