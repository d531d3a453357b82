// The realtime-spd feed, for any .NET program. It needs NetMQ 4 and Newtonsoft.Json, and nothing of Unity.
// It has been run against a stand-in for NetMQ, not against NetMQ itself.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;
using NetMQ;
using NetMQ.Sockets;
using Newtonsoft.Json.Linq;

/// <summary>Reads on a thread of its own, so that it knows how old a command is even if frames have stopped.</summary>
public sealed class BciFeed : IDisposable
{
    const double DeadAfterSeconds = 2, DecisionStaleSeconds = 1.5, CommandStaleSeconds = 0.5;

    sealed class Arrival
    {
        public JObject Message;
        public double Seconds;
    }

    readonly Stopwatch clock = Stopwatch.StartNew();
    readonly Queue<Arrival> commands = new Queue<Arrival>();
    readonly Thread thread;
    volatile Arrival decision, status;
    volatile bool closing;

    public BciFeed(string address)
    {
        thread = new Thread(() => { while (!closing) Follow(address); }) { IsBackground = true };
        thread.Start();
    }

    /// <summary>"lost", "waiting", "idle", "calibrating" or "paused"; while running, the decision's state.</summary>
    public string State
    {
        get
        {
            var service = (string)Fresh(status, DeadAfterSeconds)?["state"] ?? "lost";
            return service != "running" ? service : (string)Fresh(decision, DecisionStaleSeconds)?["state"] ?? "warming_up";
        }
    }

    /// <summary>The newest probabilities, or null when there are none to trust.</summary>
    public Dictionary<string, float> Probabilities =>
        (Fresh(decision, DecisionStaleSeconds)?["probabilities"] as JObject)?.ToObject<Dictionary<string, float>>();

    /// <summary>For continuous control in imagery: from -1 (left) to 1 (right), and 0 at rest or with no decision.</summary>
    public float Axis => (float?)Fresh(decision, DecisionStaleSeconds)?["axis"] ?? 0;

    /// <summary>The labels of the commands since the last call, in order, without those that are too old to act on.</summary>
    public List<string> TakeCommands()
    {
        var labels = new List<string>();
        lock (commands)
        {
            DropStaleCommands();
            while (commands.Count > 0) labels.Add((string)commands.Dequeue().Message["label"]);
        }
        return labels;
    }

    public void Dispose()
    {
        closing = true;
        thread.Join();
    }

    double Now => clock.Elapsed.TotalSeconds;

    JObject Fresh(Arrival arrival, double seconds) => arrival != null && Now - arrival.Seconds <= seconds ? arrival.Message : null;

    void DropStaleCommands()
    {
        while (commands.Count > 0 && Fresh(commands.Peek(), CommandStaleSeconds) == null) commands.Dequeue();
    }

    // One connection. The status is the heartbeat: after a silence the link may be dead, and after the whole program
    // was suspended what waits in the socket is old. Either way the cure is a new socket.
    void Follow(string address)
    {
        using (var socket = new SubscriberSocket())
        {
            foreach (var topic in new[] { "decision ", "command ", "status " }) socket.Subscribe(topic);
            socket.Connect(address);
            for (double heard = Now, polled = Now; !closing; polled = Now)
            {
                string frame;
                var received = socket.TryReceiveFrameString(TimeSpan.FromMilliseconds(50), out frame);
                if (Now - heard > DeadAfterSeconds || Now - polled > CommandStaleSeconds) return;
                if (received) Take(frame, heard = Now);
            }
        }
    }

    void Take(string frame, double seconds)
    {
        var space = frame.IndexOf(' ');
        var arrival = new Arrival { Message = JObject.Parse(frame.Substring(space + 1)), Seconds = seconds };
        switch (frame.Substring(0, space))
        {
            case "decision": decision = arrival; break;
            case "status": status = arrival; break;
            case "command":
                lock (commands)
                {
                    DropStaleCommands();
                    commands.Enqueue(arrival);
                }
                break;
        }
    }
}
