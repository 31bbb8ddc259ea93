// Texts and tooltips. Of vanilla's texts there are none.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;
using Microsoft.Xna.Framework;
using Newtonsoft.Json;
using StandIn;
using Terraria.Localization;
using Terraria.ModLoader;

namespace Terraria.Localization
{
    public class GameCulture
    {
        private GameCulture(string name) => Name = name;

        public static IEnumerable<GameCulture> KnownCultures { get; } =
            "en-US de-DE it-IT fr-FR es-ES ru-RU zh-Hans pt-BR pl-PL".Split(' ').Select(name => new GameCulture(name)).ToArray();

        public static GameCulture DefaultCulture { get; set; } = KnownCultures.First();
        public string Name { get; }
    }

    public static class Language
    {
        public static GameCulture ActiveCulture => GameCulture.DefaultCulture;

        public static bool Exists(string key) => LanguageManager.Instance.Exists(key);

        public static LocalizedText GetText(string key) => LanguageManager.Instance.GetText(key);

        public static LocalizedText[] FindAll(Regex regex) => LanguageManager.Instance.texts.Values.Where(text => regex.IsMatch(text.Key)).ToArray();

        public static LocalizedText GetOrRegister(string key, Func<string> makeDefaultValue = null) =>
            Exists(key) ? GetText(key) : LanguageManager.Instance.texts[key] = new LocalizedText(makeDefaultValue?.Invoke() ?? key, key);
    }

    public class LanguageManager
    {
        public static LanguageManager Instance = new();

        internal readonly Dictionary<string, LocalizedText> texts = new();

        private LanguageManager()
        {
        }

        public bool Exists(string key) => texts.ContainsKey(key);

        public LocalizedText GetText(string key) => texts.GetValueOrDefault(key) ?? new LocalizedText(key, key);

        public void LoadLanguageFromFileTextJson(string fileText, bool canCreateCategories)
        {
            foreach ((string category, var entries) in JsonConvert.DeserializeObject<Dictionary<string, Dictionary<string, string>>>(fileText))
                foreach ((string name, string value) in entries)
                    texts[$"{category}.{name}"] = new LocalizedText(value, $"{category}.{name}");
        }

        /// <summary>A reference is a whole key, and leads to no further one.</summary>
        internal void ProcessCopyCommandsInTexts()
        {
            foreach (LocalizedText text in texts.Values)
                text.Value = Regex.Replace(text.Value, @"\{\$(.+?)\}", found => GetText(found.Groups[1].Value).Value);
        }

        private string[] GetLanguageFilesForCulture(GameCulture culture) => [];
    }
}

namespace Terraria.ModLoader
{
    public static class LocalizationLoader
    {
        /// <summary>As in the game, only the English files bring keys into being.</summary>
        internal static void Autoload(Mod mod)
        {
            LoadTranslations(mod, GameCulture.DefaultCulture).ForEach(pair => Language.GetOrRegister(pair.Item1, () => pair.Item2));
            LanguageManager.Instance.ProcessCopyCommandsInTexts();
        }

        /// <summary>Of Hjson it reads only lines of a whole key, a colon and a value.</summary>
        private static List<(string, string)> LoadTranslations(Mod mod, GameCulture culture) => (mod.file.Files ?? new())
            .Where(file => file.Key.EndsWith($"{culture.Name}.hjson"))
            .SelectMany(file => Encoding.UTF8.GetString(file.Value).Split('\n', StringSplitOptions.RemoveEmptyEntries))
            .Select(line => line.Split(':', 2, StringSplitOptions.TrimEntries)).Select(parts => (parts[0], parts[1].Trim('"'))).ToList();
    }

    public class TooltipLine(Mod mod, string name, string text)
    {
        public readonly string Name = name;
        public string Text = text;
    }

    public static partial class ItemLoader
    {
        public static List<TooltipLine> ModifyTooltips(Item item, ref int numTooltips, string[] names, ref string[] text, ref bool[] modifier, ref bool[] badModifier, ref int oneDropLogo, out Color?[] overrideColor, int prefixlineIndex)
        {
            List<TooltipLine> lines = names.Zip(text).Take(numTooltips).Select(line => new TooltipLine(null, line.First, line.Second)).ToList();
            item.ModItem?.ModifyTooltips(lines);
            Loaded.Each<GlobalItem>(hooks => hooks.ModifyTooltips(item, lines));
            (numTooltips, text, overrideColor) = (lines.Count, lines.Select(line => line.Text).ToArray(), new Color?[lines.Count]);
            return lines;
        }
    }
}

namespace Terraria
{
    public partial class Main
    {
        public static Item HoverItem = new();

        /// <summary>Of the game's own lines it has only the name, and two of an accessory's.</summary>
        public static void MouseText_DrawItemTooltip_GetLinesInfo(Item item, ref int yoyoLogo, ref int researchLine, float oldKB, ref int numLines, string[] toolTipLine, bool[] preFixLine, bool[] badPreFixLine, string[] toolTipNames, out int prefixlineIndex)
        {
            (prefixlineIndex, toolTipNames[0], toolTipLine[0]) = (-1, "ItemName", item.Name);
            if (item.accessory)
                (toolTipNames[numLines], toolTipLine[numLines++]) = ("Equipable", "Equipable");
            if (item.defense > 0)
                (toolTipNames[numLines], toolTipLine[numLines++]) = ("Defense", $"{item.defense} defense");
        }
    }

    public partial class Item
    {
        public int tooltipContext;
        public bool wornArmor;
        public float knockBack;

        public bool CountsAsClass(DamageClass damageClass) => false;
    }

    public partial class Player
    {
        public bool kbGlove, kbBuff, shroomiteStealth;
        public float stealth = 1;
    }
}
