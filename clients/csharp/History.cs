namespace Collide;

/// <summary>A whole world at the end of one tick.</summary>
public sealed record State(ulong Tick, ulong Hash, IReadOnlyDictionary<ulong, Body> Bodies, Event[] Contacts);

/// <summary>A state as bytes, for LocalWorld.Restore.</summary>
public sealed record Snapshot(ulong Tick, ulong Hash, byte[] Data);

/// <summary>A contact in history. End is the tick of its end event, or 0 while it lasts.</summary>
public readonly record struct ContactSpan(ulong Pair, ulong A, ulong B, ulong Begin, ulong End);

public readonly record struct Waypoint(ulong Tick, Vec Pos);

// A range includes both ends, and a null end is the first or last recorded tick.
public unsafe partial class World
{
    /// <summary>The bodies and open contacts, now or at a recorded tick.</summary>
    public State State(ulong? at = null, ulong[]? ids = null)
    {
        using var scratch = new Scratch();
        var wanted = ids is null ? null : scratch.Copy<ulong>(ids);
        Native.Error error;
        Native.StateData state;
        var code = Native.collide_read_state(
            Handle, at ?? ulong.MaxValue, wanted, (nuint)(ids?.Length ?? 0), &state, &error);
        Native.Check(code, &error);
        var bodies = Native.Convert(state.Bodies, Body.FromNative).ToDictionary(body => body.Id);
        return new(state.Tick, state.Hash, bodies, Native.Convert(state.Contacts, Event.FromNative));
    }

    /// <summary>The state as bytes. With ids or an area it has only those bodies.</summary>
    public Snapshot Snapshot(ulong? at = null, ulong[]? ids = null, (Vec Pos, Vec Size) area = default)
    {
        using var scratch = new Scratch();
        var options = new Native.SnapshotOptions
        {
            At = at ?? 0,
            Ids = ids is null ? null : scratch.Copy<ulong>(ids),
            IdCount = (nuint)(ids?.Length ?? 0),
            AreaPos = area.Pos,
            AreaSize = area.Size,
        };
        Native.Error error;
        Native.SnapshotData snapshot;
        Native.Check(Native.collide_read_snapshot(Handle, &options, &snapshot, &error), &error);
        return new(snapshot.Tick, snapshot.Hash, snapshot.Data.Span.ToArray());
    }

    /// <summary>Every recorded event but the continues, in the order that a subscription gives them.</summary>
    public Event[] Events(ulong? from = null, ulong? to = null, ulong? body = null, ulong? pair = null)
    {
        using var scratch = new Scratch();
        var range = Range(scratch, from, to, body, pair);
        Native.Error error;
        Native.List<Native.EventData> events;
        Native.Check(Native.collide_read_events(Handle, &range, &events, &error), &error);
        return Native.Convert(events, Event.FromNative);
    }

    /// <summary>Each contact that held at some tick in the range.</summary>
    public ContactSpan[] Contacts(ulong? from = null, ulong? to = null, ulong? body = null, ulong? pair = null)
    {
        using var scratch = new Scratch();
        var range = Range(scratch, from, to, body, pair);
        Native.Error error;
        Native.List<ContactSpan> spans;
        Native.Check(Native.collide_read_contacts(Handle, &range, &spans, &error), &error);
        return spans.Span.ToArray();
    }

    /// <summary>Where a body was at the first tick of the range, and at each that moved it.</summary>
    public Waypoint[] Track(ulong body, ulong? from = null, ulong? to = null)
    {
        var range = new Native.Range { From = from ?? 0, To = to ?? 0 };
        Native.Error error;
        Native.List<Waypoint> track;
        Native.Check(Native.collide_read_track(Handle, body, &range, &track, &error), &error);
        return track.Span.ToArray();
    }

    private static Native.Range Range(Scratch scratch, ulong? from, ulong? to, ulong? body, ulong? pair) => new()
    {
        From = from ?? 0,
        To = to ?? 0,
        Body = body is { } id ? scratch.Copy<ulong>([id]) : null,
        Pair = pair is { } hash ? scratch.Copy<ulong>([hash]) : null,
    };
}
