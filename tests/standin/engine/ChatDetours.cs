using System;
using System.Reflection;
using Microsoft.Xna.Framework;
using Terraria.GameContent.UI.Chat;
using Terraria.ModLoader;

namespace StandIn;

using AddMessage = Action<RemadeChatMonitor, string, Color, int>;
using Handle = Func<string, CommandCaller, bool>;

/// <summary>The methods of chat that a mod can detour. Each is called through a delegate that holds its detours.</summary>
internal static class ChatDetours
{
    static ChatDetours() => Reset();

    public static AddMessage AddNewMessage { get; private set; }
    public static Handle HandleCommand { get; private set; }

    public static void Reset()
    {
        AddNewMessage = (_, _, _, _) => { };
        HandleCommand = CommandLoader.RunCommand;
    }

    public static bool TryAdd(MethodBase method, Delegate hook)
    {
        if (Launch.Has("-standinnodetours"))
            return false;
        (AddMessage add, Handle handle) = (AddNewMessage, HandleCommand);
        switch (method.Name, hook)
        {
            case (nameof(AddNewMessage), Action<AddMessage, RemadeChatMonitor, string, Color, int> detour):
                AddNewMessage = (monitor, text, color, width) => detour(add, monitor, text, color, width);
                return true;
            case (nameof(HandleCommand), Func<Handle, string, CommandCaller, bool> detour):
                HandleCommand = (input, caller) => detour(handle, input, caller);
                return true;
            default:
                return false;
        }
    }
}
