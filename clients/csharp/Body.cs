using System.Numerics;

namespace Collide;

/// <summary>A point or a size in the game's units. Write one as (x, y).</summary>
public readonly record struct Vec(double X, double Y)
{
    public static implicit operator Vec((double X, double Y) pair) => new(pair.X, pair.Y);
    public static implicit operator Vec(Vector2 vector) => new(vector.X, vector.Y);
    public static explicit operator Vector2(Vec vec) => new((float)vec.X, (float)vec.Y);
    public static Vec operator -(Vec vec) => new(0 - vec.X, 0 - vec.Y);

    public override string ToString() => FormattableString.Invariant($"({X}, {Y})");
}

public enum Kind { Actor, Wall, Platform, Projectile, Sensor }

public enum Response { ByKind, Slide, SlideXY, Stop, Vanish, Bounce, Pass, Walk }

public enum Direction { None, MinusX, PlusX, MinusY, PlusY }

/// <summary>One box of a compound. Its centre is relative to the body's position.</summary>
public readonly record struct Box(Vec Centre, Vec Size);

/// <summary>A tile map. Cells go row by row, and 0 is empty.</summary>
public sealed record Tiles(Vec Size, uint Columns, byte[] Cells)
{
    /// <summary>A value that is not listed fills its cell.</summary>
    public TileShape[] Shapes { get; init; } = [];
}

/// <summary>
/// The shape of every cell that has this value, relative to the cell's least corner. With neither
/// Polygon nor Boxes it is the whole cell.
/// </summary>
public sealed record TileShape(byte Value)
{
    public Vec[]? Polygon { get; init; }
    public Box[]? Boxes { get; init; }
    public Direction OneWay { get; init; }

    internal unsafe Native.TileShapeDef ToDef(Scratch scratch) => new()
    {
        Polygon = scratch.CopyOrNull(Polygon),
        Boxes = scratch.CopyOrNull(Boxes),
        Count = (uint)(Polygon?.Length ?? Boxes?.Length ?? 0),
        Value = Value,
        OneWay = OneWay,
    };

    internal static unsafe TileShape FromDef(Native.TileShapeDef def) => new((byte)def.Value)
    {
        Polygon = Native.ArrayOrNull(def.Polygon, def.Count),
        Boxes = Native.ArrayOrNull(def.Boxes, def.Count),
        OneWay = def.OneWay,
    };
}

public readonly record struct Cell(uint Column, uint Row, uint Value);

/// <summary>The fields of a body that World.Set can take away.</summary>
[Flags]
public enum Clear : uint
{
    None = 0,
    OneWay = Fields.OneWay,
    Ttl = Fields.Ttl,
    Parent = Fields.Parent,
    Tag = Fields.Tag,
}

[Flags]
internal enum Fields : uint
{
    Pos = 1 << 0,
    Kind = 1 << 1,
    Shape = 1 << 2,
    Offset = 1 << 3,
    Velocity = 1 << 4,
    Response = 1 << 5,
    Bounciness = 1 << 6,
    Mass = 1 << 7,
    Solid = 1 << 8,
    Ghost = 1 << 9,
    OneWay = 1 << 10,
    Ttl = 1 << 11,
    Remainder = 1 << 12,
    PushRemainder = 1 << 13,
    Layer = 1 << 14,
    Mask = 1 << 15,
    Group = 1 << 16,
    Parent = 1 << 17,
    Enabled = 1 << 18,
    Tag = 1 << 19,
    Angle = 1 << 20,
    MaxSlope = 1 << 21,
    StepHeight = 1 << 22,
    Nudge = 1 << 23,
    StoppedBy = 1 << 24,
}

/// <summary>
/// A body to spawn, or a change to one. A field left null takes its default in a spawn, and stays
/// as it is in a change. The shape is one of Size, Radius, Boxes, Tiles, Polygon and Chain, or Size
/// with Radius for a rounded box.
/// </summary>
public sealed record Body(ulong Id)
{
    public Vec? Pos { get; init; }
    public Kind? Kind { get; init; }
    public Vec? Size { get; init; }
    public double? Radius { get; init; }
    public Box[]? Boxes { get; init; }
    public Tiles? Tiles { get; init; }
    public Vec[]? Polygon { get; init; }
    public Vec[]? Chain { get; init; }
    public Vec? Offset { get; init; }
    public Vec? Velocity { get; init; }
    public Response? Response { get; init; }
    public double? Bounciness { get; init; }
    public double? Mass { get; init; }
    public bool? Solid { get; init; }
    public bool? Ghost { get; init; }
    public Direction? OneWay { get; init; }
    public uint? Ttl { get; init; }
    public Vec? Remainder { get; init; }
    public Vec? PushRemainder { get; init; }
    public uint? Layer { get; init; }
    public uint? Mask { get; init; }
    public uint? Group { get; init; }
    public ulong? Parent { get; init; }
    public bool? Enabled { get; init; }
    public string? Tag { get; init; }
    public double? Angle { get; init; }
    public double? MaxSlope { get; init; }
    public double? StepHeight { get; init; }
    public double? Nudge { get; init; }
    public uint? StoppedBy { get; init; }

    private static Fields If(bool given, Fields field) => given ? field : 0;

    private int Shapes =>
        (Size.HasValue || Radius.HasValue ? 1 : 0) + (Boxes is null ? 0 : 1) + (Tiles is null ? 0 : 1) +
        (Polygon is null ? 0 : 1) + (Chain is null ? 0 : 1);

    internal Fields Given =>
        If(Pos.HasValue, Fields.Pos) | If(Kind.HasValue, Fields.Kind) | If(Shapes > 0, Fields.Shape) |
        If(Offset.HasValue, Fields.Offset) | If(Velocity.HasValue, Fields.Velocity) |
        If(Response.HasValue, Fields.Response) | If(Bounciness.HasValue, Fields.Bounciness) |
        If(Mass.HasValue, Fields.Mass) | If(Solid.HasValue, Fields.Solid) |
        If(Ghost.HasValue, Fields.Ghost) | If(OneWay.HasValue, Fields.OneWay) |
        If(Ttl.HasValue, Fields.Ttl) | If(Remainder.HasValue, Fields.Remainder) |
        If(PushRemainder.HasValue, Fields.PushRemainder) | If(Layer.HasValue, Fields.Layer) |
        If(Mask.HasValue, Fields.Mask) | If(Group.HasValue, Fields.Group) |
        If(Parent.HasValue, Fields.Parent) | If(Enabled.HasValue, Fields.Enabled) |
        If(Tag is not null, Fields.Tag) | If(Angle.HasValue, Fields.Angle) |
        If(MaxSlope.HasValue, Fields.MaxSlope) | If(StepHeight.HasValue, Fields.StepHeight) |
        If(Nudge.HasValue, Fields.Nudge) | If(StoppedBy.HasValue, Fields.StoppedBy);

    /// <summary>The C struct cannot carry these mistakes to the daemon, so they are caught here.</summary>
    internal void CheckShape(bool required)
    {
        if (Shapes > 1 || (required && Shapes == 0))
            throw new ArgumentException(
                $"body {Id} needs exactly one of Size, Radius, Boxes, Tiles, Polygon and Chain, or Size with Radius");
        if (Tiles is not null && Array.Exists(Tiles.Shapes, tile => tile is { Polygon: not null, Boxes: not null }))
            throw new ArgumentException($"body {Id} has a tile shape with both Polygon and Boxes");
        if (Size == default(Vec) || (Size is null && Radius == 0))
            throw new ArgumentException($"body {Id} has a size of zero: for no collider, use Boxes = []");
    }

    internal unsafe Native.BodyDef ToNative(Scratch scratch) => new()
    {
        Id = Id,
        Parent = Parent ?? 0,
        Pos = Pos ?? default,
        Size = Tiles?.Size ?? Size ?? default,
        Offset = Offset ?? default,
        Velocity = Velocity ?? default,
        Remainder = Remainder ?? default,
        PushRemainder = PushRemainder ?? default,
        Radius = Radius ?? 0,
        Mass = Mass ?? 0,
        Bounciness = Bounciness ?? 0,
        Boxes = scratch.CopyOrNull(Boxes),
        Cells = scratch.CopyOrNull(Tiles?.Cells),
        Tag = scratch.Text(Tag),
        Count = (uint)(Tiles?.Cells.Length ?? Boxes?.Length ?? Polygon?.Length ?? Chain?.Length ?? 0),
        Columns = Tiles?.Columns ?? 0,
        Layer = Layer ?? 0,
        Mask = Mask ?? 0,
        Group = Group ?? 0,
        Ttl = Ttl ?? 0,
        Kind = Kind ?? default,
        Response = Response ?? default,
        OneWay = OneWay ?? default,
        Zeros = Given,
        Solid = Solid ?? false,
        Ghost = Ghost ?? false,
        Disabled = Enabled == false,
        Polygon = scratch.CopyOrNull(Polygon),
        Chain = scratch.CopyOrNull(Chain),
        TileShapes = Tiles is null ? null : scratch.Copy(Tiles.Shapes, static (tile, into) => tile.ToDef(into)),
        TileShapeCount = (uint)(Tiles?.Shapes.Length ?? 0),
        StoppedBy = StoppedBy ?? 0,
        Angle = Angle ?? 0,
        MaxSlope = MaxSlope ?? 0,
        StepHeight = StepHeight ?? 0,
        Nudge = Nudge ?? 0,
    };

    internal static unsafe Body FromNative(Native.BodyDef def)
    {
        var zeros = def.Zeros;
        T? Present<T>(T value, Fields field) where T : struct =>
            value.Equals(default(T)) && !zeros.HasFlag(field) ? null : value;

        var body = new Body(def.Id)
        {
            Pos = def.Pos,
            Kind = def.Kind,
            Offset = def.Offset,
            Velocity = def.Velocity,
            Response = def.Response,
            Bounciness = Present(def.Bounciness, Fields.Bounciness),
            Mass = Present(def.Mass, Fields.Mass),
            Solid = def.Solid,
            Ghost = def.Ghost,
            OneWay = Present(def.OneWay, Fields.OneWay),
            Ttl = Present(def.Ttl, Fields.Ttl),
            Remainder = def.Remainder,
            PushRemainder = def.PushRemainder,
            Layer = Present(def.Layer, Fields.Layer),
            Mask = Present(def.Mask, Fields.Mask),
            Group = def.Group,
            Parent = Present(def.Parent, Fields.Parent),
            Enabled = !def.Disabled,
            Tag = Native.Text(def.Tag),
            Angle = def.Angle,
            MaxSlope = Present(def.MaxSlope, Fields.MaxSlope),
            StepHeight = def.StepHeight,
            Nudge = def.Nudge,
            StoppedBy = def.StoppedBy,
            Boxes = Native.ArrayOrNull(def.Boxes, def.Count),
            Polygon = Native.ArrayOrNull(def.Polygon, def.Count),
            Chain = Native.ArrayOrNull(def.Chain, def.Count),
        };
        if (Native.ArrayOrNull(def.Cells, def.Count) is not { } cells)
            return body with { Size = Present(def.Size, Fields.Shape), Radius = Present(def.Radius, Fields.Shape) };
        var shapes = new Native.List<Native.TileShapeDef> { Items = def.TileShapes, Count = def.TileShapeCount };
        return body with
        {
            Tiles = new(def.Size, def.Columns, cells) { Shapes = Native.Convert(shapes, TileShape.FromDef) },
        };
    }
}
