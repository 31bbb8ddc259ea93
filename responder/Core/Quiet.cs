using System;

namespace TmlRun;

/// <summary>
/// The game logs every exception, caught or not, and a logged one fails a scenario.
/// Those that the responder expects are kept out of the log here.
/// </summary>
internal static class Quiet
{
    /// <summary>Runs some work with the game's exception logger off.</summary>
    public static Action<Action> Scope { get; set; } = work => work();

    /// <summary>Runs some work without logging its exceptions, and returns the expected one that it threw, or null.</summary>
    public static Exception Catch(Action work, Func<Exception, bool> expected)
    {
        try
        {
            Scope(work);
            return null;
        }
        catch (Exception error) when (expected(error))
        {
            return error;
        }
    }
}
