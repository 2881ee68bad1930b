using System.Text.Json.Nodes;

namespace Collide;

/// <summary>CURVE keys, each as 40 characters of Z85.</summary>
public sealed record Keys(string Server, string Secret)
{
    public override string ToString() => $"Keys for {Server}";
}

public enum Clock { AsIs, Manual, Auto }

/// <summary>A setting left at zero takes its default in a new world, and stays as it is in an old one.</summary>
public sealed record Settings
{
    public double TickRate { get; init; }
    public Clock Clock { get; init; }
    public uint Precision { get; init; }
    public Direction Down { get; init; }
    public ulong KeepTicks { get; init; }
    public ulong KeepBytes { get; init; }
    public double CellSize { get; init; }

    /// <summary>Short texts by name, which are added to those that the match has.</summary>
    public IReadOnlyDictionary<string, string>? Labels { get; init; }

    internal unsafe Native.OpenOptions ToNative(Scratch scratch) => new()
    {
        Labels = scratch.CopyOrNull(
            Labels?.SelectMany(label => new[] { label.Key, label.Value }).Append(null).Select(scratch.Text).ToArray()),
        TickRate = TickRate,
        CellSize = CellSize,
        KeepTicks = KeepTicks,
        KeepBytes = KeepBytes,
        Precision = Precision,
        Down = Down,
        Clock = Clock,
    };
}

/// <summary>
/// A connection to one daemon. One thread at a time uses a client and all that is made from it.
/// Disposing of it ends its worlds' handles, its subscriptions and any private daemon.
/// </summary>
public sealed unsafe class Client : IDisposable
{
    private nint handle;

    internal Client(nint handle) => this.handle = handle;

    /// <summary>Where other clients and collidectl can reach the same daemon.</summary>
    public string Endpoint => Native.Text(Native.collide_endpoint(Handle))!;

    internal bool IsOpen => handle != 0;

    internal nint Handle => IsOpen ? handle : throw new ObjectDisposedException(nameof(Client));

    /// <summary>A client of a running daemon.</summary>
    /// <param name="endpoint">By default $COLLIDE_ENDPOINT, or else tcp://127.0.0.1:7420.</param>
    /// <param name="timeout">How long a request waits, through restarts too: ten seconds.</param>
    /// <param name="keys">For a daemon that has an allow-list.</param>
    /// <param name="publish">Only if the stream is not where the daemon itself reports.</param>
    public static Client Connect(
        string? endpoint = null, TimeSpan timeout = default, Keys? keys = null, string? publish = null)
    {
        using var scratch = new Scratch();
        var options = new Native.ClientOptions
        {
            Endpoint = scratch.Text(endpoint),
            Publish = scratch.Text(publish),
            ServerKey = scratch.Text(keys?.Server),
            SecretKey = scratch.Text(keys?.Secret),
            TimeoutMs = Native.Milliseconds(timeout),
        };
        Native.Error error;
        nint client;
        Native.Check(Native.collide_connect(&options, &client, &error), &error);
        return new(client);
    }

    /// <summary>A client with a daemon of its own, which is started again if it is killed.</summary>
    /// <param name="data">The folder of worlds. Without one, they end with the client.</param>
    /// <param name="timeout">How long a request waits: ten seconds.</param>
    /// <param name="program">By default $COLLIDED, or else the collided on PATH.</param>
    public static Client Start(string? data = null, TimeSpan timeout = default, string? program = null)
    {
        using var scratch = new Scratch();
        var options = new Native.DaemonOptions
        {
            Program = scratch.Text(program),
            Data = scratch.Text(data),
            TimeoutMs = Native.Milliseconds(timeout),
        };
        Native.Error error;
        nint client;
        Native.Check(Native.collide_start(&options, &client, &error), &error);
        return new(client);
    }

    /// <summary>Makes a world, or takes up one that exists.</summary>
    public World Open(string name, Settings? settings = null)
    {
        using var scratch = new Scratch();
        var options = (settings ?? new()).ToNative(scratch);
        Native.Error error;
        nint world;
        Native.Check(Native.collide_open(Handle, Scratch.Whole(name), &options, &world, &error), &error);
        return new(this, name, world);
    }

    /// <summary>Takes up a world that exists. It writes nothing and starts no clock.</summary>
    public World Join(string name)
    {
        Native.Error error;
        nint world;
        Native.Check(Native.collide_join(Handle, Scratch.Whole(name), &world, &error), &error);
        return new(this, name, world);
    }

    /// <summary>Follows every match from its start, as they come and go.</summary>
    /// <param name="topic">By default, Changes. It cannot be one body's, pair's or layer's.</param>
    /// <param name="token">Goes on from where an earlier follower was.</param>
    /// <param name="skipFinished">With no token, leaves out the matches that are finished already.</param>
    public Follower Follow(Topic? topic = null, string? token = null, bool skipFinished = false) =>
        new(this, topic ?? Topic.Changes, token, skipFinished);

    /// <summary>Any operation, with its reply as the protocol gives it.</summary>
    public JsonNode Call(string op, JsonObject? fields = null)
    {
        var request = fields?.DeepClone() ?? new JsonObject();
        request["op"] = op;
        Native.Error error;
        nint reply;
        Native.Check(Native.collide_call_json(Handle, request.ToJsonString(), &reply, &error), &error);
        return JsonNode.Parse(Native.Text(reply)!)!;
    }

    public void Dispose()
    {
        if (IsOpen)
            Native.collide_disconnect(handle);
        handle = 0;
    }
}
