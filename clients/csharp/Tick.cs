using System.Runtime.CompilerServices;

namespace Collide;

/// <summary>The lists that a step sends back.</summary>
[Flags]
public enum Want : uint
{
    Moved = 1 << 0,
    Hits = 1 << 1,
    Begins = 1 << 2,
    Continues = 1 << 3,
    Ends = 1 << 4,
    Despawned = 1 << 5,
    Crushed = 1 << 6,
    AtEdge = 1 << 7,
    Skipped = 1 << 8,

    /// <summary>All of the above, which is what a step sends by default. Ground must be added.</summary>
    All = (1 << 9) - 1,
    Ground = 1 << 9,

    /// <summary>On top of those: what LocalWorld.Apply needs in the tick's Bytes.</summary>
    Exact = 1 << 30,
}

/// <summary>
/// One tick's outcome. Its spans lie in the reply itself, and last until the world's next Step or
/// Dispose. Apply Ends before Begins.
/// </summary>
public readonly unsafe struct Tick
{
    private readonly World world;
    private readonly Native.TickData* data;
    private readonly long step;

    internal Tick(World world, Native.TickData* data)
    {
        this.world = world;
        this.data = data;
        step = world.StepCount;
        Number = data->Tick;
        Hash = data->Hash;
        Unit = data->Unit;
    }

    public ulong Number { get; }
    public ulong Hash { get; }

    /// <summary>The length of one step, in the game's units.</summary>
    public double Unit { get; }

    public ReadOnlySpan<Moved> Moved => Read<Moved>(Data->Moved);
    public ReadOnlySpan<Hit> Hits => Read<Hit>(Data->Hits);
    public ReadOnlySpan<Begin> Begins => Read<Begin>(Data->Begins);
    public ReadOnlySpan<Continue> Continues => Read<Continue>(Data->Continues);
    public ReadOnlySpan<End> Ends => Read<End>(Data->Ends);
    public ReadOnlySpan<ulong> Despawned => Read<ulong>(Data->Despawned);
    public ReadOnlySpan<ulong> Crushed => Read<ulong>(Data->Crushed);
    public ReadOnlySpan<ulong> AtEdge => Read<ulong>(Data->AtEdge);
    public ReadOnlySpan<ulong> Skipped => Read<ulong>(Data->Skipped);

    /// <summary>What each actor stands on, by id. It is empty without Want.Ground.</summary>
    public ReadOnlySpan<Ground> Ground => Read<Ground>(Data->Ground);

    /// <summary>What this actor stands on, or null. It needs Want.Ground.</summary>
    public Ground? GroundOf(ulong id)
    {
        var all = Ground;
        var index = all.BinarySearch(new ById(id));
        return index < 0 ? null : all[index];
    }

    private readonly struct ById(ulong id) : IComparable<Ground>
    {
        public int CompareTo(Ground other) => id.CompareTo(other.Id);
    }

    /// <summary>The whole reply, as msgpack.</summary>
    public ReadOnlySpan<byte> Bytes => Data->Reply.Span;

    /// <summary>What the step's query of this index found.</summary>
    public Result[] Results(int query)
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThanOrEqual((nuint)query, Data->AnswerCount, nameof(query));
        return Result.FromNative(Data->Answers[query]);
    }

    public Vec ToUnits(Steps point) => new(point.X * Unit, point.Y * Unit);

    internal Native.TickData* Data =>
        world is { IsOpen: true } && world.StepCount == step
            ? data
            : throw new InvalidOperationException($"tick {Number} is gone: read it before the next Step");

    private static ReadOnlySpan<T> Read<T>(Native.Records records) where T : unmanaged
    {
        var count = checked((int)records.Count);
        if (count == 0 || records.Stride == (nuint)sizeof(T))
            return new(records.Bytes, count);
        // A newer daemon has appended fields, so a span cannot step through them in place.
        var copy = new T[count];
        for (var index = 0; index < count; index++)
            copy[index] = Unsafe.ReadUnaligned<T>(records.Bytes + (nuint)index * records.Stride);
        return copy;
    }
}
