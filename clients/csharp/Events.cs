namespace Collide;

public enum EventType
{
    Begin,
    Continue,
    End,

    /// <summary>A was blocked by B, and Normal is the surface's.</summary>
    Hit,

    /// <summary>A is caught between a platform and a wall.</summary>
    Crushed,
    Mark,

    /// <summary>Delivered ticks after Tick did not happen after all. The stream goes on from there.</summary>
    Undone,

    /// <summary>The ticks from Since to Tick left the log before they were read.</summary>
    Pruned,

    /// <summary>A stands on B, and Normal is the surface's. Only Topic.Ground has these.</summary>
    Ground,
}

public enum EndReason { Apart, Despawned, Filtered }

/// <summary>
/// Something that happened, in the game's units. In a contact A is less than B, and the normal
/// points from A to B. Fields that the protocol does not give for its type are zero.
/// </summary>
public readonly record struct Event
{
    public EventType Type { get; init; }
    public ulong Tick { get; init; }
    public ulong Pair { get; init; }
    public ulong A { get; init; }
    public ulong B { get; init; }
    public uint LayerA { get; init; }
    public uint LayerB { get; init; }
    public ulong Since { get; init; }
    public Vec Normal { get; init; }
    public Vec Point { get; init; }
    public double Depth { get; init; }
    public double Time { get; init; }
    public EndReason Reason { get; init; }

    /// <summary>A hit's new velocity, if it changed.</summary>
    public Vec? Velocity { get; init; }

    /// <summary>The tile of a hit or of the ground, if B is a tile map.</summary>
    public Cell? Cell { get; init; }

    /// <summary>A mark's type.</summary>
    public string? Mark { get; init; }

    /// <summary>A mark's data.</summary>
    public string? Json { get; init; }

    /// <summary>The bodies that a mark names, if any.</summary>
    public IReadOnlyList<ulong>? Bodies { get; init; }

    internal static Event FromNative(Native.EventData data) => new()
    {
        Type = data.Type,
        Tick = data.Tick,
        Pair = data.Pair,
        A = data.A,
        B = data.B,
        LayerA = data.LayerA,
        LayerB = data.LayerB,
        Since = data.Since,
        Normal = data.Normal,
        Point = data.Point,
        Depth = data.Depth,
        Time = data.Time,
        Reason = data.Reason,
        Velocity = data.HasVelocity ? data.Velocity : default(Vec?),
        Cell = data.Cell.Value == 0 ? null : data.Cell,
        Mark = Native.Text(data.Mark),
        Json = Native.Text(data.Json),
        Bodies = data.Bodies.Span.IsEmpty ? null : data.Bodies.Span.ToArray(),
    };
}

/// <summary>A contact as one of its bodies sees it. The normal points from Other toward Body.</summary>
public readonly record struct Touch(ulong Body, ulong Other, uint OtherLayer, Vec Normal, Event Contact);

/// <summary>
/// The On and Off of worlds and subscriptions. Calls are made from managed code, so that an
/// exception in one reaches the game and does not unwind through C.
/// </summary>
public abstract class Callbacks
{
    private readonly Dictionary<ulong, Action<Touch>?[]> handlers = [];

    private protected Callbacks() { }

    private protected bool HasCallbacks => handlers.Count > 0;

    /// <summary>Sets a body's callbacks, in place of any that it had.</summary>
    public void On(
        ulong body, Action<Touch>? begin = null, Action<Touch>? @continue = null, Action<Touch>? end = null) =>
        handlers[body] = [begin, @continue, end];

    public void Off(ulong body) => handlers.Remove(body);

    private protected void Dispatch(in Event contact)
    {
        if (contact.Type > EventType.End)
            return;
        var phase = (int)contact.Type;
        if (handlers.TryGetValue(contact.A, out var first))
            first[phase]?.Invoke(new(contact.A, contact.B, contact.LayerB, -contact.Normal, contact));
        if (handlers.TryGetValue(contact.B, out var second))
            second[phase]?.Invoke(new(contact.B, contact.A, contact.LayerA, contact.Normal, contact));
    }
}
