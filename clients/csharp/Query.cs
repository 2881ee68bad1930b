namespace Collide;

/// <summary>One body that a query found. Rays and casts give Time, Point and Normal.</summary>
public readonly record struct Result(ulong Id, double Time, Vec Point, Vec Normal, double Distance)
{
    internal static Result[] FromNative(Native.List<Native.Found> answer) => Native.Convert(
        answer, found => new Result(found.Id, found.Time, found.Point, found.Normal, found.Distance));
}

/// <summary>Make one with a static method, and refine it: Query.Ray(a, b) with { At = 90.5 }.</summary>
public sealed record Query
{
    private readonly Native.QueryDef shape;

    private Query(Native.QueryDef shape) => this.shape = shape;

    /// <summary>The layers to see. By default, all.</summary>
    public uint? Mask { get; init; }

    public ulong[] Ignore { get; init; } = [];

    /// <summary>A recorded tick, or a fraction between two. By default, the latest.</summary>
    public double? At { get; init; }

    /// <summary>For a ray or a cast: every body on the way, and not only the first.</summary>
    public bool All { get; init; }

    /// <summary>For Nearest: how far to look. By default, any distance.</summary>
    public double? Within { get; init; }

    public static Query Ray(Vec from, Vec to) =>
        new(new Native.QueryDef { Type = Native.QueryType.Ray, Pos = from, To = to });

    public static Query CastBox(Vec from, Vec to, Vec size) =>
        new(new Native.QueryDef { Type = Native.QueryType.Cast, Pos = from, To = to, Size = size });

    public static Query CastCircle(Vec from, Vec to, double radius) =>
        new(new Native.QueryDef { Type = Native.QueryType.Cast, Pos = from, To = to, Radius = radius });

    public static Query OverlapPoint(Vec pos) =>
        new(new Native.QueryDef { Type = Native.QueryType.Overlap, Pos = pos });

    public static Query OverlapBox(Vec pos, Vec size) =>
        new(new Native.QueryDef { Type = Native.QueryType.Overlap, Pos = pos, Size = size });

    public static Query OverlapCircle(Vec pos, double radius) =>
        new(new Native.QueryDef { Type = Native.QueryType.Overlap, Pos = pos, Radius = radius });

    public static Query Nearest(Vec pos, uint count = 1) =>
        new(new Native.QueryDef { Type = Native.QueryType.Nearest, Pos = pos, Count = count });

    internal static unsafe Native.QueryDef* ToNative(Query[] queries, Scratch scratch) =>
        queries.Length == 0
            ? null
            : scratch.Copy<Native.QueryDef>(Array.ConvertAll(queries, query => query.ToNative(scratch)));

    private unsafe Native.QueryDef ToNative(Scratch scratch) => shape with
    {
        Mask = Mask ?? 0,
        Ignore = scratch.Copy<ulong>(Ignore),
        IgnoreCount = (uint)Ignore.Length,
        At = At ?? 0,
        All = All,
        Within = Within ?? 0,
        Zeros = (Mask == 0 ? Native.QueryZeros.Mask : 0) | (Within == 0 ? Native.QueryZeros.Within : 0) |
                (At == 0 ? Native.QueryZeros.At : 0),
    };
}
