using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Terraria;
using Terraria.GameContent.ItemDropRules;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

// The verb `check_content` looks at what a server loads without complaint, and a client or a later moment trips over.
partial class Checking
{
    /// <summary>The game turns these old ids into other items.</summary>
    private const int LowestItemId = -48;

    /// <summary>A client fails to load a mod unless these properties name a texture, by the game's class that has them.</summary>
    private static readonly (string BaseClass, string Property)[] RequiredTextures =
    [
        .. "ModItem ModNPC ModProjectile ModBuff ModTile ModWall ModDust ModGore ModEmoteBubble ModHair InfoDisplay BuilderToggle ModWaterStyle ModWaterfallStyle"
            .Split(' ').Select(name => (name, "Texture")),
        ("ModHair", "AltTexture"), ("BuilderToggle", "HoverTexture"), ("ModWaterStyle", "BlockTexture"),
    ];

    /// <summary>Checks the textures, ids and loot of a mod's content, or of all that has one name.</summary>
    private Reply HandleCheckContent(Arguments arguments, string name)
    {
        Mod mod = ClassNames.ModNamed(name.Split('/')[0]);
        ModType[] all = [.. mod.GetContent<ModType>()];
        ModType[] chosen = name == mod.Name ? all : [.. all.Where(each => each.FullName == name)];
        if (chosen.Length == 0 && name != mod.Name)
            throw new Refusal($"unknown content {Words.Quote(name)}; the nearest are {Words.Nearest(name, all.Select(each => each.FullName))}");
        var faults = new Faults(Session.Exceptions);
        foreach (ModType content in chosen)
        {
            faults.Run(content.GetType(), "get_Texture", () => CheckTextures(faults, content));
            if (content is ModItem item)
                Check(faults, item, ContentSamples.ItemsByType[item.Type]);
            if (content is ModNPC npc)
                Check(faults, npc, ContentSamples.NpcsByNetId[npc.Type]);
            CheckAddedLoot(faults, content);
        }
        return Reply.Ok(new Row { ["checked"] = chosen.Length, ["faults"] = faults.Rows });
    }

    private static void CheckTextures(Faults faults, ModType content)
    {
        Type type = content.GetType();
        string PathIn(string property) => (string)ModTypes.WithBases(type).Last().BaseType.GetProperty(property).GetMethod.Invoke(content, BindingFlags.DoNotWrapExceptions, null, null, null);
        void Require(string property, string suffix = "")
        {
            // A dust with no texture uses the game's.
            if (PathIn(property) is var path && !(string.IsNullOrEmpty(path) && ClassNames.IsA(type, "ModDust")) && IsMissing(path + suffix))
                faults.Add("Texture", type, $"get_{property}", $"{content.FullName} has no texture {path}{suffix}.png, so a client can't load the mod");
        }
        if (ModTypes.Owner(type) == null)
            return;
        // That hook is what asks for the main texture, so an override may get it elsewhere.
        if (Hook.Find(content, "AutoStaticDefaults") == null)
            foreach ((_, string property) in RequiredTextures.Where(each => ClassNames.IsA(type, each.BaseClass)))
                Require(property);
        if (content is ModTile tile && TileID.Sets.HasOutlines[tile.Type])
            Require(nameof(ModTile.HighlightTexture));
        if (content is ModNPC && type.IsDefined(typeof(AutoloadHead)))
            Require(nameof(ModNPC.HeadTexture));
        if (content is ModNPC && type.IsDefined(typeof(AutoloadBossHead)))
            Require(nameof(ModNPC.BossHeadTexture));
        if (content is ModItem && type.GetCustomAttribute<AutoloadEquip>() is AutoloadEquip worn)
            Array.ForEach(worn.equipTypes, part => Require(nameof(ModItem.Texture), $"_{part}"));
    }

    /// <summary>Tells whether a texture is surely missing. A server has none of the game's, and can't ask a mod's own source of assets.</summary>
    private static bool IsMissing(string path)
    {
        if (path.Split(['/', ' ', ':'], 2) is not [string owner, string inside])
            return true;
        if (!ModLoader.TryGetMod(owner, out Mod mod))
            return owner != "Terraria";
        if (mod.Code == typeof(Mod).Assembly || Hook.Find(mod, "CreateDefaultContentSource") != null)
            return false;
        var parts = new Stack<string>();
        foreach (string part in inside.Split('/', '\\').Where(part => part != "."))
            if (part != ".." || !parts.TryPop(out _))
                parts.Push(part);
        return !new[] { ".rawimg", ".png", ".xnb" }.Any(extension => mod.FileExists(string.Join('/', parts.Reverse()) + extension));
    }

    private static void Check(Faults faults, ModItem content, Item item)
    {
        CheckId(faults, content, nameof(item.shoot), item.shoot, ProjectileLoader.ProjectileCount);
        CheckId(faults, content, nameof(item.buffType), item.buffType, BuffLoader.BuffCount);
        CheckId(faults, content, nameof(item.createTile), item.createTile, TileLoader.TileCount);
        CheckId(faults, content, nameof(item.createWall), item.createWall, WallLoader.WallCount);
        CheckId(faults, content, nameof(item.makeNPC), item.makeNPC, NPCLoader.NPCCount);
        // Any number will do for a kind of ammunition, if some item is of that kind.
        if (item.useAmmo >= ItemLoader.ItemCount && ContentSamples.ItemsByType.Values.All(each => each.ammo != item.useAmmo))
            CheckId(faults, content, nameof(item.useAmmo), item.useAmmo, ItemLoader.ItemCount);
        CheckLoot(faults, content, nameof(ModItem.ModifyItemLoot), Main.ItemDropsDB.GetRulesForItemID(content.Type));
    }

    private static void Check(Faults faults, ModNPC content, NPC npc)
    {
        CheckId(faults, content, nameof(npc.catchItem), npc.catchItem, ItemLoader.ItemCount);
        CheckId(faults, content, nameof(ModNPC.BannerItem), npc.ModNPC?.BannerItem ?? 0, ItemLoader.ItemCount);
        CheckLoot(faults, content, nameof(ModNPC.ModifyNPCLoot), Main.ItemDropsDB.GetRulesForNPCID(content.Type, includeGlobalDrops: false));
    }

    private static void CheckId(Faults faults, ModType content, string field, int id, int count)
    {
        if (id >= count)
            faults.Add("Id", content.GetType(), "SetDefaults", $"{content.FullName} has {field} = {id}, and the highest such id is {count - 1}");
    }

    /// <summary>Checks the loot that a global adds to every NPC, and to NPCs and bags that are not its mod's.</summary>
    private static void CheckAddedLoot(Faults faults, ModType global)
    {
        void CheckAdded(string hook, Func<ItemDropDatabase, List<IItemDropRule>> rulesIn, Action<ItemDropDatabase> add)
        {
            // No rule tells who added it. So where one is wrong, the hook adds its own again, to an empty table.
            bool isRight = false;
            Quiet.Catch(() => isRight = !WrongDrops(rulesIn(Main.ItemDropsDB)).Any(), _ => true);
            if (isRight)
                return;
            var own = new ItemDropDatabase();
            Quiet.Catch(() => add(own), _ => true);
            CheckLoot(faults, global, hook, rulesIn(own));
        }
        if (global is GlobalNPC ofAll && Hook.Find(global, nameof(GlobalNPC.ModifyGlobalLoot)) != null)
            CheckAdded(nameof(GlobalNPC.ModifyGlobalLoot), table => table.GetRulesForNPCID(0), table => ofAll.ModifyGlobalLoot(new GlobalLoot(table)));
        if (global is GlobalNPC ofNpcs && Hook.Find(global, nameof(GlobalNPC.ModifyNPCLoot)) != null)
            foreach (int id in ContentKind.Npcs.Ids)
                if (ContentSamples.NpcsByNetId[id] is var npc && npc.ModNPC?.Mod != global.Mod && npc.TryGetGlobalNPC(ofNpcs, out GlobalNPC hooks))
                    CheckAdded(nameof(GlobalNPC.ModifyNPCLoot), table => table.GetRulesForNPCID(id, includeGlobalDrops: false), table => hooks.ModifyNPCLoot(npc, new NPCLoot(id, table)));
        if (global is GlobalItem ofItems && Hook.Find(global, nameof(GlobalItem.ModifyItemLoot)) != null)
            foreach (int id in ContentKind.Items.Ids)
                if (ContentSamples.ItemsByType[id] is var item && item.ModItem?.Mod != global.Mod && item.TryGetGlobalItem(ofItems, out GlobalItem hooks))
                    CheckAdded(nameof(GlobalItem.ModifyItemLoot), table => table.GetRulesForItemID(id), table => hooks.ModifyItemLoot(item, new ItemLoot(id, table)));
    }

    private static void CheckLoot(Faults faults, ModType content, string hook, List<IItemDropRule> rules) => faults.Run(content.GetType(), hook, () =>
    {
        foreach (string wrong in WrongDrops(rules))
            faults.Add("Loot", content.GetType(), hook, $"{content.FullName} drops {wrong}");
    });

    private static List<string> WrongDrops(List<IItemDropRule> rules)
    {
        var (drops, found) = (new List<DropRateInfo>(), new List<string>());
        rules.ForEach(rule => rule.ReportDroprates(drops, new DropRateInfoChainFeed(1f)));
        foreach (DropRateInfo drop in drops)
        {
            string item = ContentKind.Items.NameOf(drop.itemId);
            string wrong = drop.itemId < LowestItemId || drop.itemId >= ItemLoader.ItemCount ? $"the item {drop.itemId}, which doesn't exist"
                : drop.stackMin > drop.stackMax ? $"at least {drop.stackMin} and at most {drop.stackMax} of {item}"
                : !float.IsFinite(drop.dropRate) || drop.dropRate < 0 ? FormattableString.Invariant($"{item} with a chance of {drop.dropRate}") : null;
            if (wrong != null)
                found.Add(wrong);
        }
        return found;
    }
}
