using System.Numerics;
using System.Text.Json;
using System.Text.Json.Nodes;
using Collide;

/// <summary>Between the protocol's maps and the library's types, so that the scenes test those types.</summary>
internal static class Json
{
    public static string Name(Enum value) => JsonNamingPolicy.SnakeCaseLower.ConvertName(value.ToString());

    public static T[] Each<T>(JsonNode? list, Func<JsonNode, T> read) =>
        list?.AsArray().Select(item => read(item!)).ToArray() ?? [];

    private static JsonNode? Kept(JsonNode? node) => node?.GetValueKind() == JsonValueKind.False ? null : node;

    private static Vec? ReadVec(JsonNode? pair) =>
        pair is null ? default(Vec?) : new Vec((double)pair[0]!, (double)pair[1]!);

    private static T? ReadEnum<T>(JsonNode? name) where T : struct, Enum =>
        name is null ? null : Enum.Parse<T>(((string)name!).Replace("_", ""), ignoreCase: true);

    private static readonly Vec[] Directions = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)];

    private static Direction? ReadDirection(JsonNode? pair) =>
        ReadVec(pair) is { } vec ? (Direction)Array.IndexOf(Directions, vec) : null;

    public static Intent ReadIntent(JsonNode row) => new((ulong)row[0]!, (float)row[1]!, (float)row[2]!);

    public static Settings ReadSettings(JsonNode map) => new()
    {
        TickRate = (double?)map["tick_rate"] ?? 0,
        Clock = ReadEnum<Clock>(map["clock"]) ?? default,
        Precision = (uint?)map["precision"] ?? 0,
        Down = ReadDirection(map["down"]) ?? default,
        Labels = map["labels"]?.AsObject().ToDictionary(label => label.Key, label => (string)label.Value!),
        KeepTicks = (ulong?)map["keep_ticks"] ?? 0,
        CellSize = (double?)map["cell_size"] ?? 0,
    };

    public static Topic ReadTopic(JsonNode map) =>
        (ulong?)map["body"] is { } body ? Topic.Body(body)
        : (uint?)map["layer"] is { } bit ? Topic.Layer(bit)
        : (string?)map["pair"] is { } pair ? Topic.Pair(Convert.ToUInt64(pair, 16))
        : (string?)map["stream"] switch
        {
            "changes" => Topic.Changes, "bodies" => Topic.Bodies, "ground" => Topic.Ground, _ => Topic.Contacts,
        };

    public static Clear ReadClear(JsonNode map) => Enum.GetValues<Clear>()
        .Where(field => map[Name(field)]?.GetValueKind() == JsonValueKind.False)
        .Aggregate(Clear.None, (all, field) => all | field);

    private static Vec[]? ReadPoints(JsonNode? list) => list is null ? null : Each(list, point => ReadVec(point)!.Value);

    private static Box[]? ReadBoxes(JsonNode? list) =>
        list is null ? null : Each(list, box => new Box(ReadVec(box)!.Value, ((double)box[2]!, (double)box[3]!)));

    private static TileShape ReadTileShape(JsonNode map) => new((byte)map["value"]!)
    {
        Polygon = ReadPoints(map["polygon"]),
        Boxes = ReadBoxes(map["boxes"]),
        OneWay = ReadDirection(map["one_way"]) ?? default,
    };

    public static Body ReadBody(JsonNode map) => new((ulong)map["id"]!)
    {
        Pos = ReadVec(map["pos"]),
        Kind = ReadEnum<Kind>(map["kind"]),
        Size = ReadVec(map["size"]),
        Radius = (double?)map["radius"],
        Boxes = ReadBoxes(map["boxes"]),
        Polygon = ReadPoints(map["polygon"]),
        Chain = ReadPoints(map["chain"]),
        Tiles = map["tiles"] is { } tiles
            ? new(ReadVec(tiles["size"])!.Value, (uint)tiles["columns"]!, Each(tiles["cells"], cell => (byte)cell))
            { Shapes = Each(tiles["shapes"], ReadTileShape) }
            : null,
        Offset = ReadVec(map["offset"]),
        Velocity = ReadVec(map["velocity"]),
        Response = ReadEnum<Response>(map["response"]),
        Bounciness = (double?)map["bounciness"],
        Mass = (double?)map["mass"],
        Solid = (bool?)map["solid"],
        Ghost = (bool?)map["ghost"],
        OneWay = ReadDirection(Kept(map["one_way"])),
        Ttl = (uint?)Kept(map["ttl"]),
        Remainder = ReadVec(map["remainder"]),
        PushRemainder = ReadVec(map["push_remainder"]),
        Layer = (uint?)map["layer"],
        Mask = (uint?)map["mask"],
        Group = (uint?)map["group"],
        Parent = (ulong?)Kept(map["parent"]),
        Enabled = (bool?)map["enabled"],
        Tag = (string?)Kept(map["tag"]),
        Angle = (double?)map["angle"],
        MaxSlope = (double?)map["max_slope"],
        StepHeight = (double?)map["step_height"],
        Nudge = (double?)map["nudge"],
        StoppedBy = (uint?)map["stopped_by"],
    };

    public static Query ReadQuery(JsonNode map)
    {
        var pos = ReadVec(map["pos"] ?? map["from"])!.Value;
        var move = ReadVec(map["move"]) ?? default;
        var to = ReadVec(map["to"]) ?? new Vec(pos.X + move.X, pos.Y + move.Y);
        var polygon = ReadPoints(map["polygon"]);
        var query = ((string?)map["type"], ReadVec(map["size"]), (double?)map["radius"]) switch
        {
            ("ray", _, _) => Query.Ray(pos, to),
            ("cast", _, _) when polygon is not null => Query.CastPolygon(pos, to, polygon),
            ("cast", { } size, { } radius) => Query.CastRoundedBox(pos, to, size, radius),
            ("cast", { } size, _) => Query.CastBox(pos, to, size),
            ("cast", _, { } radius) => Query.CastCircle(pos, to, radius),
            ("overlap", _, _) when polygon is not null => Query.OverlapPolygon(pos, polygon),
            ("overlap", { } size, { } radius) => Query.OverlapRoundedBox(pos, size, radius),
            ("overlap", { } size, _) => Query.OverlapBox(pos, size),
            ("overlap", _, { } radius) => Query.OverlapCircle(pos, radius),
            ("overlap", _, _) => Query.OverlapPoint(pos),
            _ => Query.Nearest(pos, (uint?)map["count"] ?? 1),
        };
        return query with
        {
            Mask = (uint?)map["mask"],
            Ignore = Each(map["ignore"], id => (ulong)id),
            At = (double?)map["at"],
            All = (bool?)map["all"] ?? false,
            Within = (double?)map["within"],
            Angle = (double?)map["angle"] ?? 0,
            Cover = (uint?)map["cover"] ?? 0,
        };
    }

    public static double[]? Write(Vec? vec) => vec is { } pair ? [pair.X, pair.Y] : null;

    public static double[] Write(Vec vec) => [vec.X, vec.Y];

    private static double[] Write(Vector2 vector) => [vector.X, vector.Y];

    private static uint[]? Write(Cell? given) => given is { } cell ? [cell.Column, cell.Row, cell.Value] : null;

    private static IEnumerable<double[]>? Write(Vec[]? points) => points?.Select(point => Write(point));

    private static IEnumerable<IEnumerable<double>>? Write(Box[]? boxes) =>
        boxes?.Select(box => Write(box.Centre).Concat(Write(box.Size)));

    private static double[]? Write(Direction? face) => face > Direction.None ? Write(Directions[(int)face]) : null;

    private static object Write(Tiles map) => new
    {
        size = Write(map.Size), columns = map.Columns, cells = map.Cells.Select(cell => (int)cell),
        shapes = map.Shapes.Length == 0 ? null : map.Shapes.Select(tile => new
        {
            value = tile.Value, polygon = Write(tile.Polygon), boxes = Write(tile.Boxes), one_way = Write(tile.OneWay),
        }),
    };

    public static object Write(Result found) => new
    {
        id = found.Id, time = found.Time, point = Write(found.Point), normal = Write(found.Normal),
        distance = found.Distance, cell = Write(found.Cell), cells = found.Cells.Select(cell => Write(cell)),
    };

    public static object Write(Body body) => new
    {
        id = body.Id, pos = Write(body.Pos), kind = Name(body.Kind!), size = Write(body.Size),
        radius = body.Radius, offset = Write(body.Offset), velocity = Write(body.Velocity),
        boxes = Write(body.Boxes), polygon = Write(body.Polygon), chain = Write(body.Chain),
        tiles = body.Tiles is { } map ? Write(map) : null,
        response = Name(body.Response!), bounciness = body.Bounciness, mass = body.Mass,
        solid = body.Solid, ghost = body.Ghost, ttl = body.Ttl, layer = body.Layer, mask = body.Mask,
        one_way = Write(body.OneWay), angle = body.Angle, max_slope = body.MaxSlope,
        step_height = body.StepHeight, nudge = body.Nudge, stopped_by = body.StoppedBy,
        group = body.Group, parent = body.Parent, enabled = body.Enabled, tag = body.Tag,
    };

    public static IEnumerable<object?[]> Write(IEnumerable<Event> events) => events
        .Where(e => e.Type is not (EventType.Hit or EventType.Crushed))
        .Select(e => e.Type == EventType.Mark
            ? [e.Tick, "mark", e.Mark, JsonNode.Parse(e.Json ?? "null")]
            : new object?[] { e.Tick, Name(e.Type), e.A, e.B });

    public static object Write(Tick tick, int queries) => new
    {
        tick = tick.Number,
        hash = $"{tick.Hash:x16}",
        moved = tick.Moved.ToArray().Select(m => new object[] { m.Id, tick.ToUnits(m.Pos).X, tick.ToUnits(m.Pos).Y }),
        hits = tick.Hits.ToArray().Select(hit => new
        {
            id = hit.Id, other = hit.Other, normal = Write(hit.Normal), time = hit.Time,
            point = Write(tick.ToUnits(hit.Point)),
            cell = Write(hit.Cell),
            velocity = hit.Velocity is { } velocity ? Write(velocity) : null,
        }),
        begin = tick.Begins.ToArray().Select(c => new
        {
            pair = $"{c.Pair:x16}", a = c.A, b = c.B, layers = new[] { c.LayerA, c.LayerB },
            normal = Write(c.Normal), depth = c.Depth * tick.Unit, time = c.Time,
            point = Write(tick.ToUnits(c.Point)),
        }),
        @continue = tick.Continues.ToArray().Select(c => new
        {
            pair = $"{c.Pair:x16}", a = c.A, b = c.B, layers = new[] { c.LayerA, c.LayerB },
            normal = Write(c.Normal), depth = c.Depth * tick.Unit, since = c.Since,
        }),
        end = tick.Ends.ToArray().Select(c => new
        {
            pair = $"{c.Pair:x16}", a = c.A, b = c.B, layers = new[] { c.LayerA, c.LayerB },
            since = c.Since, reason = Name(c.Reason),
        }),
        ground = tick.Ground.ToArray().Select(listed => tick.GroundOf(listed.Id)!.Value).Select(on => new
        {
            id = on.Id, other = on.Other, normal = Write(on.Normal), cell = Write(on.Cell),
        }),
        despawned = tick.Despawned.ToArray(),
        crushed = tick.Crushed.ToArray(),
        at_edge = tick.AtEdge.ToArray(),
        skipped = tick.Skipped.ToArray(),
        results = Enumerable.Range(0, queries).Select(index => tick.Results(index).Select(Write)),
    };
}
