using System.Text.Json.Nodes;

namespace Collide;

/// <summary>Which of a world's events a subscription gets.</summary>
public sealed record Topic
{
    private Topic(string name) => Name = name;

    public string Name { get; }

    public static Topic Contacts { get; } = new("contacts");

    /// <summary>Contacts without the continues.</summary>
    public static Topic Changes { get; } = new("changes");

    /// <summary>Spawns, changes and moves. Read it with Subscription.NextJson.</summary>
    public static Topic Bodies { get; } = new("bodies");

    /// <summary>What each actor stands on, every tick.</summary>
    public static Topic Ground { get; } = new("ground");

    /// <summary>All that a LocalWorld needs to apply each tick. Read it with Subscription.NextJson.</summary>
    public static Topic Exact { get; } = new("exact");

    public static Topic Body(ulong id) => new($"body/{id}");

    public static Topic Pair(ulong hash) => new($"pair/{hash:x16}");

    /// <summary>The bodies on one layer, by its bit from 0 to 31.</summary>
    public static Topic Layer(uint bit) => new($"layer/{bit}");
}

/// <summary>Follows a world: every tick once and in order, from the stream or else from the log.</summary>
public sealed unsafe class Subscription : Callbacks, IDisposable
{
    private readonly Client client;
    private nint handle;
    private Event[] events = [];

    internal Subscription(Client client, string world, Topic topic, ulong from)
    {
        using var scratch = new Scratch();
        var options = new Native.SubscribeOptions { Topic = scratch.Text(topic.Name), From = from };
        Native.Error error;
        nint subscriber;
        Native.Check(Native.collide_subscribe(client.Handle, world, &options, &subscriber, &error), &error);
        this.client = client;
        handle = subscriber;
    }

    /// <summary>Everything up to this tick has been handed over.</summary>
    public ulong Tick => Native.collide_subscriber_tick(Handle);

    /// <summary>Of the world that Tick is a tick of.</summary>
    public string Uid => Native.Text(Native.collide_subscriber_uid(Handle))!;

    /// <summary>The match is finished, and all of it has been handed over. No call waits after that.</summary>
    public bool Finished => Native.collide_subscriber_finished(Handle) != 0;

    private bool IsOpen => handle != 0 && client.IsOpen;

    private nint Handle => IsOpen ? handle : throw new ObjectDisposedException(nameof(Subscription));

    /// <summary>
    /// The events that have arrived, after running their callbacks. They last until the next call.
    /// A long backlog comes over several calls, and a daemon that is down is no error.
    /// </summary>
    /// <param name="wait">How long to wait for the first tick. By default, not at all.</param>
    public ReadOnlySpan<Event> Drain(TimeSpan wait = default)
    {
        Native.Error error;
        Native.List<Native.EventData> arrived;
        Native.Check(Native.collide_drain(Handle, Native.Milliseconds(wait), &arrived, &error), &error);
        var count = arrived.Span.Length;
        if (events.Length < count)
            events = new Event[Math.Max(count, 2 * events.Length)];
        for (var index = 0; index < count; index++)
            events[index] = Event.FromNative(arrived.Items[index]);
        var drained = events.AsSpan(0, count);
        foreach (ref readonly var happened in drained)
            Dispatch(happened);
        return drained;
    }

    /// <summary>In place of Drain: one whole tick as its topic holds it, or null if none came in time.</summary>
    /// <exception cref="CollideException">Undone or NotRecorded. The stream then goes on after its Tick.</exception>
    public JsonNode? NextJson(TimeSpan wait = default)
    {
        Native.Error error;
        Native.Message message;
        Native.Check(Native.collide_next_message(Handle, Native.Milliseconds(wait), &message, &error), &error);
        return message.Type switch
        {
            Native.MessageType.Tick => JsonNode.Parse(
                Native.Text(Native.collide_to_json(client.Handle, message.Fields, message.FieldsSize))!),
            Native.MessageType.Undone => throw new CollideException(
                ErrorCode.Undone, $"the ticks after {message.Tick} were undone", "", message.Tick),
            Native.MessageType.Pruned => throw new CollideException(
                ErrorCode.NotRecorded, $"ticks {message.Since} to {message.Tick} were pruned", "", message.Tick),
            _ => null,
        };
    }

    public void Dispose()
    {
        if (IsOpen)
            Native.collide_unsubscribe(handle);
        handle = 0;
    }
}
