namespace Collide;

/// <summary>One body that a query found. Rays and casts give Time, Point and Normal.</summary>
public readonly record struct Result(ulong Id, double Time, Vec Point, Vec Normal, double Distance)
{
    private readonly Cell[]? cells;

    /// <summary>The tile that a ray, a cast or Nearest found, if the body is a tile map.</summary>
    public Cell? Cell { get; init; }

    /// <summary>The tiles that an overlap found, by row and then column.</summary>
    public Cell[] Cells
    {
        get => cells ?? [];
        init => cells = value.Length > 0 ? value : null;
    }

    /// <summary>Whether the overlap found more tiles than one result lists.</summary>
    public bool HasMoreCells { get; init; }

    internal static Result[] FromNative(Native.List<Native.Found> answer) => Native.Convert(
        answer, found => new Result(found.Id, found.Time, found.Point, found.Normal, found.Distance)
        {
            Cell = found.Cell.Value == 0 ? null : found.Cell,
            Cells = found.Cells.Span.ToArray(),
            HasMoreCells = found.HasMoreCells,
        });
}

/// <summary>Make one with a static method, and refine it: Query.Ray(a, b) with { At = 90.5 }.</summary>
public sealed record Query
{
    private readonly Native.QueryDef shape;
    private readonly Vec[]? polygon;

    private Query(Native.QueryDef shape, Vec[]? polygon = null) => (this.shape, this.polygon) = (shape, polygon);

    /// <summary>The layers to see. By default, all.</summary>
    public uint? Mask { get; init; }

    public ulong[] Ignore { get; init; } = [];

    /// <summary>A recorded tick, or a fraction between two. By default, the latest.</summary>
    public double? At { get; init; }

    /// <summary>For a ray or a cast: every body on the way, and not only the first.</summary>
    public bool All { get; init; }

    /// <summary>For Nearest: how far to look. By default, any distance.</summary>
    public double? Within { get; init; }

    /// <summary>For a cast or an overlap: turns its shape, in degrees from +x toward +y.</summary>
    public double Angle { get; init; }

    /// <summary>For an overlap or Nearest: the layers of the bodies that hide others.</summary>
    public uint Cover { get; init; }

    public static Query Ray(Vec from, Vec to) =>
        new(new Native.QueryDef { Type = Native.QueryType.Ray, Pos = from, To = to });

    public static Query CastBox(Vec from, Vec to, Vec size) =>
        new(new Native.QueryDef { Type = Native.QueryType.Cast, Pos = from, To = to, Size = size });

    public static Query CastCircle(Vec from, Vec to, double radius) =>
        new(new Native.QueryDef { Type = Native.QueryType.Cast, Pos = from, To = to, Radius = radius });

    public static Query CastRoundedBox(Vec from, Vec to, Vec size, double radius) =>
        new(CastBox(from, to, size).shape with { Radius = radius });

    public static Query CastPolygon(Vec from, Vec to, Vec[] corners) =>
        new(new Native.QueryDef { Type = Native.QueryType.Cast, Pos = from, To = to }, corners);

    public static Query OverlapPoint(Vec pos) =>
        new(new Native.QueryDef { Type = Native.QueryType.Overlap, Pos = pos });

    public static Query OverlapBox(Vec pos, Vec size) =>
        new(new Native.QueryDef { Type = Native.QueryType.Overlap, Pos = pos, Size = size });

    public static Query OverlapCircle(Vec pos, double radius) =>
        new(new Native.QueryDef { Type = Native.QueryType.Overlap, Pos = pos, Radius = radius });

    public static Query OverlapRoundedBox(Vec pos, Vec size, double radius) =>
        new(OverlapBox(pos, size).shape with { Radius = radius });

    public static Query OverlapPolygon(Vec pos, Vec[] corners) => new(OverlapPoint(pos).shape, corners);

    public static Query Nearest(Vec pos, uint count = 1) =>
        new(new Native.QueryDef { Type = Native.QueryType.Nearest, Pos = pos, Count = count });

    internal static unsafe Native.QueryDef* ToNative(Query[] queries, Scratch scratch) =>
        queries.Length == 0 ? null : scratch.Copy(queries, static (query, into) => query.ToNative(into));

    private unsafe Native.QueryDef ToNative(Scratch scratch) => shape with
    {
        Mask = Mask ?? 0,
        Ignore = scratch.Copy<ulong>(Ignore),
        IgnoreCount = (uint)Ignore.Length,
        At = At ?? 0,
        All = All,
        Within = Within ?? 0,
        Polygon = scratch.CopyOrNull(polygon),
        CornerCount = (uint)(polygon?.Length ?? 0),
        Angle = Angle,
        Cover = Cover,
        Zeros = (Mask == 0 ? Native.QueryZeros.Mask : 0) | (Within == 0 ? Native.QueryZeros.Within : 0) |
                (At == 0 ? Native.QueryZeros.At : 0),
    };
}
