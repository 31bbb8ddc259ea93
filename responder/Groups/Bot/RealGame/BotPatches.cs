using System;
using System.Diagnostics;
using Microsoft.Xna.Framework;
using Mono.Cecil.Cil;
using MonoMod.Cil;
using Terraria;
using Terraria.Chat;
using Terraria.GameContent.Achievements;
using Terraria.GameContent.ItemDropRules;
using Terraria.GameContent.UI.Chat;
using Terraria.ID;
using Terraria.Localization;
using Terraria.ModLoader;
using Terraria.Net.Sockets;
using static TmlRun.GameCode;

namespace TmlRun;

/// <summary>
/// These detours and IL edits make a dedicated server do for the bot what a client does for its own player.
/// Main.netMode and Main.dedServ don't change, so mods' code sees a server.
/// </summary>
/// <remarks>The hooks are hidden from stack traces, so that what is thrown under them isn't taken for the responder's.</remarks>
[StackTraceHidden]
internal static class BotPatches
{
    /// <summary>A client scans the tiles around it every four frames. One scan costs more than a whole empty tick.</summary>
    private const int TicksPerScan = 15;

    /// <summary>A server has no sprites, and gives every swung item a hitbox of this size.</summary>
    private const int SwungItemSize = 32;

    private const int TicksPerLookForDust = 60;
    private const int DrillMount = 8;
    private const byte NoAuthor = byte.MaxValue;

    private static Bot bot;
    private static int ticksUntilScan, ticksUntilLookForDust;
    private static bool hasDust;

    /// <summary>Applies each change under the name of the ability that needs it.</summary>
    /// <remarks>Callees come before their callers: a changed method is compiled at once, and may inline what it calls.</remarks>
    public static void Install(Bot group)
    {
        bot = group;
        SkipWhatNeedsAWindow();
        BotSaves.Install(bot);
        PatchChat();
        PatchLoot();
        PatchItemUse();
        bot.Patch("biome", CutBiomeVisuals);
        bot.Patch("teleport", () => Detour(typeof(Player), "ForceUpdateBiomes", ForceUpdateBiomes));
        // Outside singleplayer, a sign's text has to come from the server.
        bot.Patch("interact", () => RunAsSingleplayer("TileInteractionsUse"));
        bot.Patch("interact", () => RunAsSingleplayer("LookForTileInteractions"));
        bot.Patch("hurt", () => Detour(typeof(Player), "Hurt", Hurt, typeof(Player.HurtInfo)));
        bot.Patch("hostile_projectile", LetProjectilesHurt);
        bot.Patch("update", () => Detour(typeof(Netplay), "OnConnectionAccepted", TurnClientAway));
        bot.Patch("update", () => Detour(typeof(Player), "Update", UpdatePlayer));
        // Without it, a tick is only slower.
        Quiet.Catch(SkipEmptyDust, _ => true);
        bot.Patch("shoot", UpdateProjectilesAsOwner);
    }

    /// <summary>Empties the methods that a local player's update calls, and that throw on a server.</summary>
    private static void SkipWhatNeedsAWindow()
    {
        bot.Patch("update", () => Skip(typeof(AchievementsHelper), "HandleRunning"));
        bot.Patch("update", () => Skip(typeof(AchievementsHelper), "HandleSpecialEvent"));
        bot.Patch("equip", () => Skip(typeof(AchievementsHelper), "HandleOnEquip"));
        bot.Patch("teleport", () => Skip(typeof(Lighting), "Clear"));
        // A death saves the character on another thread, and a failure there ends the process. Anything may kill the bot.
        bot.Patch("update", () => Skip(typeof(Player), "SavePlayer"));
    }

    /// <summary>Reports the lines that would reach a client's chat.</summary>
    private static void PatchChat()
    {
        bot.Patch("chat", () => Detour(typeof(RemadeChatMonitor), "AddNewMessage", AddChatLine));
        bot.Patch("chat", () => Detour(typeof(ChatHelper), "BroadcastChatMessageAs", Broadcast));
        bot.Patch("chat", () => Detour(typeof(ChatHelper), "SendChatMessageToClientAs", SendToClient));
        bot.Patch("chat", () => Detour(typeof(ChatHelper), "DisplayMessageOnClient", DisplayOnClient));
    }

    /// <summary>Gives the bot credit for its kills, the loot that a server sends only to clients, and the care of items near it.</summary>
    private static void PatchLoot()
    {
        bot.Patch("kill_credit", () => Detour(typeof(NPC), "StrikeNPC", StrikeNpc, typeof(NPC.HitInfo)));
        bot.Patch("boss_bag", () => ReplaceReads<int>(typeof(CommonCode), "DropItemLocalPerClientAndSetNPCMoneyTo0", "netMode", SingleplayerIfJoined));
        bot.Patch("boss_bag", () => ReplaceReads<int>(typeof(NPC), "DropItemInstanced", "netMode", SingleplayerIfJoined));
        bot.Patch("pickup", () => RunAsSingleplayer("DropSelectedItem", typeof(int)));
        // The server leaves it to the nearest player's client to burn, stack and shimmer an item.
        bot.Patch("pickup", () => Detour(typeof(Item), "CheckLavaDeath", UpdateItemInSlot));
        bot.Patch("pickup", () => Detour(typeof(Item), "TryCombiningIntoNearbyItems", UpdateItemInSlot));
        bot.Patch("pickup", () => Detour(typeof(Item), "Shimmering", UpdateItem));
    }

    private static void PatchItemUse()
    {
        // A server skips the pose of a swing, from which the hitbox is worked out.
        bot.Patch("swing", () => ReplaceReads<bool>(typeof(Player), "ItemCheck_ApplyUseStyle_Inner", "dedServ", NotAServerIfLocal));
        bot.Patch("swing", () => Detour(typeof(Item), "GetDrawHitbox", GetDrawHitbox));
        // These items act in singleplayer, and otherwise ask the server, which doesn't hear itself.
        foreach (string method in new[] { "ItemCheck_UseEventItems", "ItemCheck_UseCombatBook", "ItemCheck_UsePeddlersSatchel", "ItemCheck_Inner" })
            bot.Patch("use_item", () => RunAsSingleplayer(method));
        bot.Patch("right_click", () => Detour(typeof(Player), "ItemCheckWrapped", CheckItem));
    }

    /// <summary>Makes one of Player's methods, but nothing that it calls, take its singleplayer branches for the bot.</summary>
    private static void RunAsSingleplayer(string method, params Type[] firstParameters) =>
        ReplaceReads<int>(typeof(Player), method, "netMode", SingleplayerIfLocal, firstParameters);

    /// <summary>Ends Player.UpdateBiomes once it has set the biomes. The rest of it drives screen filters and music.</summary>
    private static void CutBiomeVisuals() => Edit(Find(typeof(Player), "UpdateBiomes"), cursor =>
    {
        cursor.GotoNext(MoveType.After, each => each.MatchCallOrCallvirt<BiomeLoader>("UpdateBiomes"));
        cursor.Emit(OpCodes.Ldarg_0);
        cursor.EmitDelegate(SetPurity);
        cursor.Emit(OpCodes.Ret);
    });

    /// <summary>Has the bot's projectiles updated with it as the local player, since only its owner lets a projectile hit NPCs.</summary>
    /// <remarks>A detour on Projectile.Update would run for all 1,000 slots, and cost a tenth of an empty tick.</remarks>
    private static void UpdateProjectilesAsOwner() => Edit(Find(typeof(Main), "DoUpdateInWorld"), cursor =>
    {
        // The game notes each slot before its update, and -1 after the loop.
        for (int store = 0; store < 2; store++)
        {
            cursor.GotoNext(each => each.MatchStsfld<Main>("ProjectileUpdateLoopIndex"));
            cursor.Emit(OpCodes.Dup);
            cursor.EmitDelegate(ChooseLocalPlayer);
            cursor.Index++;
        }
    });

    /// <summary>Has Dust.UpdateDust skip its 6,000 slots while they are empty, which is a tenth of a tick. Mods' detours on it still run.</summary>
    private static void SkipEmptyDust() => Edit(Find(typeof(Dust), "UpdateDust"), cursor =>
    {
        cursor.GotoNext(each => each.MatchLdcI4(0), each => each.MatchStloc(out _), each => each.MatchBr(out _));
        cursor.Index++;
        cursor.EmitDelegate(FirstDustToUpdate);
    });

    /// <remarks>A server's NewDust makes none, so there is dust only if a mod has filled a slot itself.</remarks>
    private static int FirstDustToUpdate(int first)
    {
        if (--ticksUntilLookForDust <= 0)
            (ticksUntilLookForDust, hasDust) = (TicksPerLookForDust, Array.FindIndex(Main.dust, 0, Main.maxDust, dust => dust.active) >= 0);
        return hasDust ? first : Main.dust.Length;
    }

    /// <summary>Lets the last part of Projectile.Damage run, which hurts only the local player, and never on a server.</summary>
    private static void LetProjectilesHurt()
    {
        Edit(Find(typeof(Projectile), "Damage"), cursor =>
        {
            cursor.Index = cursor.Instrs.Count;
            cursor.GotoPrev(MoveType.After, each => each.MatchLdsfld<Main>("netMode"));
            cursor.Emit(OpCodes.Ldarg_0);
            cursor.EmitDelegate(ExposeBot);
        });
        Detour(typeof(Projectile), "Damage", DealDamage);
    }

    private static int SingleplayerIfLocal(int netMode) => OwnPlayer.BotIsLocal ? NetmodeID.SinglePlayer : netMode;

    private static int SingleplayerIfJoined(int netMode) => OwnPlayer.IsBot ? NetmodeID.SinglePlayer : netMode;

    private static bool NotAServerIfLocal(bool dedServ) => dedServ && !OwnPlayer.BotIsLocal;

    private static void SetPurity(Player player) => player.ZonePurity = player.InZonePurity();

    /// <summary>Makes the bot the local player for the rest of a hostile projectile's Damage, and returns the netMode to go on with.</summary>
    private static int ExposeBot(int netMode, Projectile projectile)
    {
        if (!projectile.hostile || !OwnPlayer.IsBot)
            return netMode;
        Main.myPlayer = OwnPlayer.BotSlot;
        return NetmodeID.SinglePlayer;
    }

    /// <summary>Runs Projectile.Damage, and undoes what <see cref="ExposeBot"/> did in it.</summary>
    private static void DealDamage(Action<Projectile> original, Projectile projectile)
    {
        using var unchanged = new OwnPlayer.Scope(Main.myPlayer);
        original(projectile);
    }

    /// <summary>Updates the bot as the local player, after its input and any scan of the tiles that is due.</summary>
    private static void UpdatePlayer(Action<Player, int> original, Player player, int slot)
    {
        if (player != OwnPlayer.Current || bot.IsServersUpdate)
        {
            original(player, slot);
            return;
        }
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        bot.ReadInput();
        if (--ticksUntilScan <= 0)
            ScanTiles(player);
        original(player, slot);
    }

    /// <summary>Counts the tiles around the bot, for biomes and for buffs such as a campfire's. A client does that while it draws.</summary>
    private static void ScanTiles(Player player)
    {
        using Cost.OwnWork unmeasured = Cost.LeaveOut();
        ticksUntilScan = TicksPerScan;
        Point centre = player.Center.ToTileCoordinates();
        (int width, int height) = (Main.screenWidth / 16, Main.screenHeight / 16);
        Main.SceneMetrics.ScanAndExportToMain(new SceneMetricsScanSettings
        {
            BiomeScanCenterPositionInWorld = player.Center,
            VisualScanArea = new Rectangle(centre.X - width / 2, centre.Y - height / 2, width, height),
        });
    }

    /// <summary>Has the tiles scanned in the next update, after a far teleport. The original asks the camera what is in view.</summary>
    private static void ForceUpdateBiomes(Action<Player> original, Player player) => ticksUntilScan = 0;

    /// <summary>Makes the bot the local player if the projectile in a slot is its own. After the last slot, the game passes -1.</summary>
    private static void ChooseLocalPlayer(int slot)
    {
        bool isBots = slot >= 0 && Main.projectile[slot] is { active: true, owner: OwnPlayer.BotSlot };
        // The slot is compared first, because that is all that most of the 1,000 calls in a tick need.
        if (isBots != (Main.myPlayer == OwnPlayer.BotSlot) && OwnPlayer.IsBot)
            Main.myPlayer = isBots ? OwnPlayer.BotSlot : OwnPlayer.ServerSlot;
    }

    private static void UpdateItem(Action<Item> original, Item item)
    {
        using OwnPlayer.Scope scope = AsLocalIf(item.playerIndexTheItemIsReservedFor == OwnPlayer.BotSlot);
        original(item);
    }

    private static void UpdateItemInSlot(Action<Item, int> original, Item item, int slot)
    {
        using OwnPlayer.Scope scope = AsLocalIf(item.playerIndexTheItemIsReservedFor == OwnPlayer.BotSlot);
        original(item, slot);
    }

    /// <summary>Hurts the bot as the local player, whoever calls. The game lets only a local player die of a hit.</summary>
    private static void Hurt(Action<Player, Player.HurtInfo, bool> original, Player player, Player.HurtInfo info, bool quiet)
    {
        using OwnPlayer.Scope scope = AsLocalIf(player == OwnPlayer.Current);
        original(player, info, quiet);
    }

    private static OwnPlayer.Scope AsLocalIf(bool isBots) => isBots ? OwnPlayer.AsLocal() : default;

    /// <summary>Handles a right click with the held item, which a server skips, before the item's own update.</summary>
    private static void CheckItem(Action<Player, int> original, Player player, int slot)
    {
        if (OwnPlayer.BotIsLocal && player.mount.Type != DrillMount)
            player.ItemCheck_ManageRightClickFeatures();
        original(player, slot);
    }

    private static Rectangle GetDrawHitbox(Func<int, Player, Rectangle> original, int type, Player user) =>
        OwnPlayer.BotIsLocal ? new Rectangle(0, 0, SwungItemSize, SwungItemSize) : original(type, user);

    /// <summary>Strikes an NPC as a server does on a client's word: it credits the player, and has no local player meanwhile.</summary>
    /// <remarks>So a HitEffect or OnKill that is wrong on a server throws here as it would there.</remarks>
    private static int StrikeNpc(Func<NPC, NPC.HitInfo, bool, bool, int> original, NPC npc, NPC.HitInfo hit, bool fromNet, bool noPlayerInteraction)
    {
        if (OwnPlayer.BotIsLocal && !noPlayerInteraction && npc.active)
            npc.PlayerInteraction(OwnPlayer.BotSlot);
        using OwnPlayer.Scope scope = OwnPlayer.AsServer();
        return original(npc, hit, fromNet, noPlayerInteraction);
    }

    /// <summary>Closes a client's connection. The game would give it the bot's slot.</summary>
    private static void TurnClientAway(Action<ISocket> original, ISocket client) => client.Close();

    private static void AddChatLine(Action<RemadeChatMonitor, string, Color, int> original, RemadeChatMonitor monitor, string text, Color color, int width)
    {
        OwnPlayer.ShowChat(text);
        original(monitor, text, color, width);
    }

    private static void Broadcast(Action<byte, NetworkText, Color, int> original, byte author, NetworkText text, Color color, int excluded)
    {
        original(author, text, color, excluded);
        if (excluded != OwnPlayer.BotSlot)
            ShowChat(author, text);
    }

    private static void SendToClient(Action<byte, NetworkText, Color, int> original, byte author, NetworkText text, Color color, int slot)
    {
        // The original would also show the line itself to a local player, with a font.
        using (OwnPlayer.AsServer())
            original(author, text, color, slot);
        if (slot == OwnPlayer.BotSlot)
            ShowChat(author, text);
    }

    private static void DisplayOnClient(Action<NetworkText, Color, int> original, NetworkText text, Color color, int slot)
    {
        original(text, color, slot);
        if (slot == OwnPlayer.BotSlot)
            ShowChat(NoAuthor, text);
    }

    /// <summary>Reports a line from the server, with its author's name as a client shows it.</summary>
    private static void ShowChat(byte author, NetworkText text) =>
        OwnPlayer.ShowChat(author == NoAuthor ? text.ToString() : $"{NameTagHandler.GenerateTag(Main.player[author].name)} {text}");
}
