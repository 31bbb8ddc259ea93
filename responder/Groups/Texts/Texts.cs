using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;
using Newtonsoft.Json;
using Terraria;
using Terraria.Localization;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// This group reads the game's texts in any language. It never switches the game's own, which would run mods' hooks
/// and reset each text that no file lists to its key.
/// </summary>
public sealed partial class Texts : VerbGroup
{
    private const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    private readonly Dictionary<GameCulture, Dictionary<string, string>> listed = new();
    private readonly Dictionary<GameCulture, LanguageManager> resolved = new();

    /// <summary>Reports the value of one key in a language.</summary>
    private Reply HandleText(Arguments arguments, string key, string language)
    {
        GameCulture culture = CultureNamed(language);
        if (!Language.Exists(key))
            throw new Refusal($"there is no text {Words.Quote(key)}; the nearest are {Words.Nearest(key, Registered("").Select(text => text.Key))}");
        return Reply.Ok(new Row { ["value"] = ValueIn(culture, Language.GetText(key)) });
    }

    /// <summary>Lists a mod's keys with their values in a language.</summary>
    private Reply HandleTexts(Arguments arguments, string mod, string language)
    {
        GameCulture culture = CultureNamed(language);
        if (!ModLoader.Mods.Any(each => each.Name == mod))
            throw new Refusal($"the mod {Words.Quote(mod)} is not loaded on this side; it has {Words.List(ModLoader.Mods.Select(each => each.Name))}");
        // A mod's files may also list keys outside its own prefix.
        var ownKeys = Translations(ModLoader.Mods.First(each => each.Name == mod), GameCulture.DefaultCulture).Select(pair => pair.Key).Where(Language.Exists)
            .Union(Registered($"Mods.{mod}.").Select(text => text.Key));
        Row Describe(LocalizedText text)
        {
            string value = ValueIn(culture, text);
            string english = Listed(GameCulture.DefaultCulture).GetValueOrDefault(text.Key, text.Value);
            // An empty text, or one that only refers to others, has nothing to translate.
            bool hasWords = Regex.Replace(english, @"\{\$[^}]*\}", "").Any(char.IsLetter);
            return new Row { ["key"] = text.Key, ["value"] = value, ["missing"] = hasWords && !Listed(culture).ContainsKey(text.Key), ["is_key"] = value == text.Key };
        }
        return Reply.Ok(new Row { ["rows"] = ownKeys.Order(StringComparer.Ordinal).Select(Language.GetText).Select(Describe).ToArray() });
    }

    private static GameCulture CultureNamed(string name) => name == null ? Language.ActiveCulture
        : GameCulture.KnownCultures.FirstOrDefault(culture => culture.Name == name)
        ?? throw new Refusal($"there is no language {Words.Quote(name)}; the game has {Words.List(GameCulture.KnownCultures.Select(culture => culture.Name))}");

    private static LocalizedText[] Registered(string prefix) => Language.FindAll(new Regex($"^{Regex.Escape(prefix)}"));

    /// <summary>Returns what a game that was started in a language would show for a text.</summary>
    private string ValueIn(GameCulture culture, LocalizedText text)
    {
        if (culture == Language.ActiveCulture)
            return text.Value;
        if (!resolved.TryGetValue(culture, out LanguageManager manager))
            resolved[culture] = manager = Resolve(culture);
        // A key that was registered since then is in no file.
        return manager.Exists(text.Key) ? manager.GetText(text.Key).Value : text.Value;
    }

    /// <summary>Fills a second manager of texts with a language over English, and has the game resolve the references between them.</summary>
    private LanguageManager Resolve(GameCulture culture)
    {
        (Dictionary<string, string> own, Dictionary<string, string> english) = (Listed(culture), Listed(GameCulture.DefaultCulture));
        var categories = Registered("").Where(text => text.Key.Contains('.')).GroupBy(text => text.Key[..text.Key.IndexOf('.')]).ToDictionary(
            category => category.Key,
            category => category.ToDictionary(text => text.Key[(category.Key.Length + 1)..], text => own.GetValueOrDefault(text.Key) ?? english.GetValueOrDefault(text.Key) ?? text.Value));
        var manager = (LanguageManager)Activator.CreateInstance(typeof(LanguageManager), nonPublic: true);
        manager.LoadLanguageFromFileTextJson(JsonConvert.SerializeObject(categories), canCreateCategories: true);
        Call(typeof(LanguageManager), "ProcessCopyCommandsInTexts", manager);
        return manager;
    }

    /// <summary>Returns what the game's and the mods' files list for a language. A later mod overrides an earlier one.</summary>
    private Dictionary<string, string> Listed(GameCulture culture)
    {
        if (listed.TryGetValue(culture, out Dictionary<string, string> values))
            return values;
        values = new();
        foreach (string resource in (string[])Call(typeof(LanguageManager), "GetLanguageFilesForCulture", LanguageManager.Instance, culture))
        {
            using var reader = new StreamReader(typeof(Main).Assembly.GetManifestResourceStream(resource));
            foreach ((string category, var entries) in JsonConvert.DeserializeObject<Dictionary<string, Dictionary<string, string>>>(reader.ReadToEnd()))
                foreach ((string name, string value) in entries)
                    values[$"{category}.{name}"] = value;
        }
        foreach ((string key, string value) in ModLoader.Mods.SelectMany(mod => Translations(mod, culture)))
            values[key] = value;
        return listed[culture] = values;
    }

    private static List<(string Key, string Value)> Translations(Mod mod, GameCulture culture) =>
        (List<(string, string)>)Call(typeof(LocalizationLoader), "LoadTranslations", null, mod, culture);

    /// <summary>Calls one of the game's private methods.</summary>
    private static object Call(Type type, string name, object target, params object[] arguments) =>
        (type.GetMethod(name, Private) ?? throw new MissingMethodException(type.Name, name)).Invoke(target, BindingFlags.DoNotWrapExceptions, null, arguments, null);
}
