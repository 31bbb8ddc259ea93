// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Chat
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("say", "Write a line to chat. Write say:text")
        {
            Needs = Needs.Nothing,
            Fields = "text",
            BaseForms = ["text:*"],
            Usage = "text",
            OnlyReads = false,
            Run = arguments => HandleSay(arguments,
                text: arguments.Text("text")),
        });
        Serve(new Verb("chat", "List the chat lines that this client has shown.")
        {
            Needs = Needs.Client,
            Fields = "since",
            BaseForms = [""],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleChat(arguments,
                since: arguments.Has("since") ? arguments.Whole("since", 0) : 0),
        });
    }
}
