using System;
using System.Runtime.Loader;

namespace TmlRun;

/// <summary>This class ends the profile of a start that tmlrun has .NET record, or play back on a second thread.</summary>
internal static class JitProfile
{
    /// <summary>Writes the profile on the first frame, so that it has the methods of a start and not those of a scenario.</summary>
    public static void EndOnFirstFrame(Session session)
    {
        void End()
        {
            session.FrameStarted -= End;
            AssemblyLoadContext.Default.StartProfileOptimization(null);
        }
        if (Environment.GetEnvironmentVariable("DOTNET_MultiCoreJitProfile") != null)
            session.FrameStarted += End;
    }
}
