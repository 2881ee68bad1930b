using System.Text.Json;
using System.Text.Json.Nodes;

namespace Collide;

public enum MatchEventType { Opened = 1, Tick, Undone, Pruned, Unreadable, Finished, Dropped }

/// <summary>Something that happened to one match, which is now handed over up to Tick.</summary>
public sealed record MatchEvent(
    MatchEventType Type, string World, string Uid, IReadOnlyDictionary<string, string> Labels, ulong Tick)
{
    /// <summary>A tick's ends, begins, continues, hits, crushed, marks and ground.</summary>
    public IReadOnlyList<Event> Events { get; init; } = [];

    /// <summary>On the topics Bodies and Exact, the whole tick as its topic holds it.</summary>
    public JsonNode? Json { get; init; }
}

/// <summary>Follows all of a daemon's matches as they come and go.</summary>
public sealed unsafe class Follower : IDisposable
{
    private readonly Client client;
    private readonly bool givesJson;
    private nint handle;

    internal Follower(Client client, Topic topic, string? token, bool skipFinished)
    {
        using var scratch = new Scratch();
        var options = new Native.FollowOptions
        {
            Topic = scratch.Text(topic.Name),
            Token = scratch.Text(token),
            SkipFinished = skipFinished,
        };
        Native.Error error;
        nint follower;
        Native.Check(Native.collide_follow(client.Handle, &options, &follower, &error), &error);
        this.client = client;
        givesJson = topic == Topic.Bodies || topic == Topic.Exact;
        handle = follower;
    }

    /// <summary>A follower that is given this goes on after the last event that this one handed over.</summary>
    public string Token => Native.Text(Native.collide_follower_token(Handle)) ?? throw new InsufficientMemoryException();

    private bool IsOpen => handle != 0 && client.IsOpen;

    private nint Handle => IsOpen ? handle : throw new ObjectDisposedException(nameof(Follower));

    /// <summary>The next event, or null if none came in time. A daemon that is down is no error.</summary>
    /// <param name="wait">By default, for ever.</param>
    public MatchEvent? Next(TimeSpan? wait = null)
    {
        Native.Error error;
        Native.MatchEventData data;
        var waitMs = Native.Milliseconds(wait ?? Timeout.InfiniteTimeSpan);
        Native.Check(Native.collide_follower_next(Handle, waitMs, &data, &error), &error);
        if (data.Type == 0)
            return null;
        var labels = JsonSerializer.Deserialize<Dictionary<string, string>>(Native.Text(data.Labels)!)!;
        return new(data.Type, Native.Text(data.World)!, Native.Text(data.Uid)!, labels, data.Tick)
        {
            Events = Native.Convert(data.Events, Event.FromNative),
            Json = givesJson && data.Type == MatchEventType.Tick
                ? JsonNode.Parse(Native.Text(Native.collide_to_json(client.Handle, data.Fields, data.FieldsSize))!)
                : null,
        };
    }

    public void Dispose()
    {
        if (IsOpen)
            Native.collide_unfollow(handle);
        handle = 0;
    }
}
