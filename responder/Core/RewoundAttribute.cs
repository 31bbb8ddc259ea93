using System;

namespace TmlRun;

/// <summary>This marks a class of the responder whose fields, static or not, <c>rewind</c> puts back. It leaves all others alone.</summary>
[AttributeUsage(AttributeTargets.Class)]
internal sealed class RewoundAttribute : Attribute;
