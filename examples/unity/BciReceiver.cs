// A Unity component for the realtime-spd feed. NOT RUN: it has been neither compiled nor tried in Unity.
// It needs NetMQ (with AsyncIO and NaCl.Net) and the com.unity.nuget.newtonsoft-json package.

using System.Collections.Generic;
using NetMQ;
using NetMQ.Sockets;
using Newtonsoft.Json.Linq;
using UnityEngine;
using UnityEngine.Events;

public class BciReceiver : MonoBehaviour
{
    public string address = "tcp://127.0.0.1:5556";

    [Tooltip("Called once for each deliberate action, with its label.")]
    public UnityEvent<string> onCommand = new UnityEvent<string>();

    const float DeadAfterSeconds = 2f;

    SubscriberSocket socket;
    JObject decision;
    JObject status;
    float heard = float.NegativeInfinity;

    /// <summary>"lost", "waiting", "idle", "calibrating" or "paused"; while running, the decision's state.</summary>
    public string State
    {
        get
        {
            if (status == null || Time.realtimeSinceStartup - heard > DeadAfterSeconds) return "lost";
            var service = (string)status["state"];
            if (service != "running") return service;
            return decision == null ? "warming_up" : (string)decision["state"];
        }
    }

    /// <summary>The newest probabilities, or null when there are none to trust.</summary>
    public Dictionary<string, float> Probabilities =>
        State == "ok" || State == "degraded" ? decision["probabilities"].ToObject<Dictionary<string, float>>() : null;

    void OnEnable()
    {
        AsyncIO.ForceDotNet.Force(); // Without this, the editor hangs on the second run.
        socket = new SubscriberSocket();
        foreach (var topic in new[] { "decision ", "command ", "status " }) socket.Subscribe(topic);
        socket.Connect(address);
    }

    // Drain the socket every frame: only the newest decision matters, but every command does.
    void Update()
    {
        while (socket != null && socket.TryReceiveFrameString(out var frame))
        {
            var space = frame.IndexOf(' ');
            var message = JObject.Parse(frame.Substring(space + 1));
            heard = Time.realtimeSinceStartup;
            switch (frame.Substring(0, space))
            {
                case "decision": decision = message; break;
                case "status": status = message; break;
                case "command": onCommand.Invoke((string)message["label"]); break;
            }
        }
    }

    void OnDisable()
    {
        socket?.Dispose();
        socket = null;
        NetMQConfig.Cleanup(false);
    }
}
