using System;
using System.Collections.Generic;
using System.Linq;

namespace TmlRun;

/// <summary>This interface reaches the sides that this one is connected to: a client's server, or a server's clients.</summary>
internal interface IPeers
{
    IEnumerable<int> Connected { get; }

    /// <summary>Says why no packet can be sent, or is null if one can.</summary>
    string Obstacle { get; }

    string NameOf(int peer);

    void Send(int peer, bool isAnswer, int number);
}

/// <summary>A barrier waits until everything that the other sides have sent has arrived.</summary>
internal sealed class Barrier(IPeers peers, Func<long> tick)
{
    private const int TimeoutMs = 5_000;

    private readonly List<Round> rounds = new();
    private int lastNumber;

    /// <summary>Starts a barrier, and returns a reply that runs <paramref name="then"/> once it has completed.</summary>
    public Reply Then(Func<Reply> then)
    {
        if (peers.Connected.Any() && peers.Obstacle is string obstacle)
            return Reply.Error($"no barrier is possible, so the request was not carried out: {obstacle}");
        Round round = Open(asker: null, 0);
        return Reply.Later(() => IsComplete(round) ? then() : round.Expired ? Reply.Error(WhyStuck(round)) : null);
    }

    /// <summary>Handles a barrier packet: another side's answer, or its request for one.</summary>
    public void Receive(int peer, bool isAnswer, int number)
    {
        if (isAnswer)
            rounds.Find(round => round.Number == number)?.Awaited.Remove(peer);
        else
            Open(peer, number);
    }

    /// <summary>Answers the other sides' barriers. Call it on each frame, between world updates.</summary>
    public void Pump()
    {
        for (int i = rounds.Count - 1; i >= 0; i--)
        {
            Round round = rounds[i];
            round.Awaited.IntersectWith(peers.Connected);
            bool complete = IsComplete(round);
            if (complete || round.Expired)
                rounds.RemoveAt(i);
            if (complete && round.Asker is int asker && peers.Connected.Contains(asker))
                peers.Send(asker, isAnswer: true, round.AskersNumber);
        }
    }

    /// <summary>Starts a round by sending a packet to every connected side but the one that asked.</summary>
    private Round Open(int? asker, int askersNumber)
    {
        var round = new Round(++lastNumber, asker, askersNumber, tick(), peers.Connected.Where(peer => peer != asker).ToHashSet());
        rounds.Add(round);
        foreach (int peer in round.Awaited)
            peers.Send(peer, isAnswer: false, round.Number);
        return round;
    }

    private bool IsComplete(Round round) => round.Awaited.Count == 0 && tick() > round.Tick;

    /// <summary>Returns the message for a barrier that has timed out.</summary>
    private string WhyStuck(Round round) =>
        $"the barrier did not complete in {TimeoutMs / 1000} s, so the request was not carried out: " + (tick() == round.Tick
            ? "this side's world is not updating; start the game with -tmlrun to keep it running when it is empty or unfocused"
            : $"no answer from {Words.List(round.Awaited.Select(peers.NameOf))}; every side must be running and have this responder on");

    /// <summary>A round is one barrier in progress, with the sides that have yet to answer it.</summary>
    private sealed record Round(int Number, int? Asker, int AskersNumber, long Tick, HashSet<int> Awaited)
    {
        private readonly long deadline = Environment.TickCount64 + TimeoutMs;

        public bool Expired => Environment.TickCount64 >= deadline;
    }
}
