// A Unity component for the realtime-spd feed. It has been run against stand-ins, not in Unity and not with NetMQ.
// It needs BciFeed.cs, NetMQ (with AsyncIO and NaCl.Net) and the com.unity.nuget.newtonsoft-json package.

using System.Collections.Generic;
using NetMQ;
using UnityEngine;
using UnityEngine.Events;

public class BciReceiver : MonoBehaviour
{
    public string address = "tcp://127.0.0.1:5556";

    [Tooltip("Called once for each deliberate action, with its label.")]
    public UnityEvent<string> onCommand = new UnityEvent<string>();

    /// <summary>Unity can hang on leaving the game unless NetMQ is shut down. Clear this if other code does that.</summary>
    public static bool ShutsDownNetMqOnQuit = true;

    static readonly List<BciFeed> open = new List<BciFeed>();
    BciFeed feed;

    /// <summary>"lost", "waiting", "idle", "calibrating" or "paused"; while running, the decision's state.</summary>
    public string State => feed?.State ?? "lost";

    /// <summary>The newest probabilities, or null when there are none to trust.</summary>
    public Dictionary<string, float> Probabilities => feed?.Probabilities;

    /// <summary>For continuous control in imagery: from -1 (left) to 1 (right), and 0 at rest or with no decision.</summary>
    public float Axis => feed?.Axis ?? 0;

    void OnEnable()
    {
        AsyncIO.ForceDotNet.Force(); // Without this, the editor hangs on the second run.
        open.Add(feed = new BciFeed(address));
        Application.quitting -= Quit;
        Application.quitting += Quit;
    }

    // Unity stops calling this while its window has no focus. What was sent meanwhile is dropped, not fired late.
    void Update()
    {
        foreach (var label in feed.TakeCommands()) onCommand.Invoke(label);
    }

    // NetMQ is shared with every other socket of the game, so it stays up.
    void OnDisable()
    {
        feed.Dispose();
        open.Remove(feed);
        feed = null;
    }

    static void Quit()
    {
        foreach (var each in open) each.Dispose();
        if (ShutsDownNetMqOnQuit) NetMQConfig.Cleanup(false);
    }
}
