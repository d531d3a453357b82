// The little of Unity and of NetMQ that the example uses, the latter over libzmq, and a player to run it in.
// Lines on standard input act as Unity would: blur, focus, disable, enable and quit.

using System;
using System.Collections.Concurrent;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

namespace UnityEngine
{
    public class MonoBehaviour { }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string text) { } }
    public static class Application
    {
        public static event Action quitting;
        public static void Quit() => quitting();
    }
}

namespace UnityEngine.Events
{
    public class UnityEvent<T> { public void Invoke(T label) => Console.WriteLine("command " + label); }
}

namespace AsyncIO
{
    public static class ForceDotNet { public static void Force() { } }
}

namespace NetMQ
{
    public static class NetMQConfig { public static void Cleanup(bool block) => Console.WriteLine("NetMQ shut down"); }
}

namespace NetMQ.Sockets
{
    public sealed class SubscriberSocket : IDisposable
    {
        const int Sub = 2, SubscribeOption = 6, Linger = 17, ReceiveTimeout = 27;
        [DllImport("zmq")] static extern IntPtr zmq_ctx_new();
        [DllImport("zmq")] static extern IntPtr zmq_socket(IntPtr context, int type);
        [DllImport("zmq")] static extern int zmq_setsockopt(IntPtr socket, int option, byte[] value, IntPtr size);
        [DllImport("zmq")] static extern int zmq_connect(IntPtr socket, string address);
        [DllImport("zmq")] static extern int zmq_recv(IntPtr socket, byte[] buffer, IntPtr size, int flags);
        [DllImport("zmq")] static extern int zmq_close(IntPtr socket);

        static readonly IntPtr context = zmq_ctx_new();
        readonly IntPtr socket = zmq_socket(context, Sub);
        readonly byte[] buffer = new byte[1 << 16];

        void Set(int option, byte[] value) => zmq_setsockopt(socket, option, value, (IntPtr)value.Length);
        public void Subscribe(string topic) => Set(SubscribeOption, Encoding.UTF8.GetBytes(topic));
        public void Connect(string address) => zmq_connect(socket, address);

        public bool TryReceiveFrameString(TimeSpan timeout, out string frame)
        {
            Set(ReceiveTimeout, BitConverter.GetBytes((int)timeout.TotalMilliseconds));
            var size = zmq_recv(socket, buffer, (IntPtr)buffer.Length, 0);
            frame = size < 0 ? null : Encoding.UTF8.GetString(buffer, 0, size);
            return size >= 0;
        }

        public void Dispose()
        {
            Set(Linger, BitConverter.GetBytes(0));
            zmq_close(socket);
        }
    }
}

static class Player
{
    static void Main(string[] arguments)
    {
        var receiver = new BciReceiver { address = arguments[0] };
        Action<string> call = name =>
            typeof(BciReceiver).GetMethod(name, BindingFlags.NonPublic | BindingFlags.Instance).Invoke(receiver, null);
        var orders = new ConcurrentQueue<string>();
        new Thread(() => { for (string line; (line = Console.ReadLine()) != null;) orders.Enqueue(line); }) { IsBackground = true }.Start();
        call("OnEnable");
        var updating = true;
        for (string order, shown = null; ; Thread.Sleep(16))
        {
            if (orders.TryDequeue(out order))
            {
                if (order == "quit") UnityEngine.Application.Quit();
                if (order == "disable" || order == "quit") call("OnDisable");
                if (order == "enable") call("OnEnable");
                if (order == "quit") return;
                updating = order == "focus" || order == "enable";
                Console.WriteLine("did " + order);
            }
            if (updating) call("Update");
            var state = receiver.State == "lost" ? "service lost" : receiver.Probabilities?["left"] > 0 && receiver.Axis < 0 ? "decoding" : receiver.State;
            if (state != shown) Console.WriteLine(shown = state);
        }
    }
}
