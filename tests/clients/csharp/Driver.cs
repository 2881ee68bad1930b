// Serves tests/clients/libraries/driver.py with the C# library.

using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.Json.Nodes;
using Collide;
using static Json;

Client client = null!;
World world = null!;
LocalWorld local = null!;
Subscription? subscription = null;
Follower? follower = null;
Tick previous = default, latest = default;
var touches = new List<object>();
var undrained = new Queue<Event>();

while (Console.ReadLine() is { } line)
{
    object reply;
    try
    {
        reply = new { value = Serve(JsonNode.Parse(line)!) };
    }
    catch (CollideException error)
    {
        reply = new { error = error.Message, code = Name(error.Code), path = error.Path, tick = error.Tick };
    }
    catch (Exception error) when (error is ArgumentException or InvalidOperationException)
    {
        reply = new { error = error.Message, code = error.GetType().Name };
    }
    Console.WriteLine(JsonSerializer.Serialize(reply));
}

object? Serve(JsonNode request)
{
    var timeout = TimeSpan.FromSeconds((double?)request["timeout"] ?? 60);
    var body = (ulong?)request["body"];
    switch ((string)request["op"]!)
    {
        case "connect":
            var keys = request["keys"] is { } given ? new Keys((string)given["server"]!, (string)given["secret"]!) : null;
            client = Client.Connect((string?)request["endpoint"], timeout, keys, (string?)request["publish"]);
            return null;
        case "start":
            client = Client.Start((string?)request["data"], timeout, (string?)request["program"]);
            return client.Endpoint;
        case "close":
            client?.Dispose();
            return null;
        case "open":
            return (world = client.Open((string)request["world"]!, ReadSettings(request))).LastTick;
        case "open_local":
            world?.Dispose();
            world = local = LocalWorld.Open(ReadSettings(request), (uint?)request["rewind_ticks"] ?? 0);
            return null;
        case "copy_locally": // A new local world takes on a snapshot of the world.
            local?.Dispose();
            local = LocalWorld.Open();
            local.Restore(world.Snapshot(ids: request["ids"] is null ? null : Each(request["ids"], id => (ulong)id)).Data);
            return null;
        case "first_tick":
            return local.FirstTick;
        case "step_both": // The local world guesses wrong, goes back, and applies the world's tick.
            Gather(request);
            latest = world.Step((double?)request["dt"] ?? 0, Want.Exact);
            local.Step();
            local.Rewind(latest.Number - 1);
            local.Apply(latest.Bytes);
            return local.State().Bodies.Values.Select(Write);
        case "join":
            return (world = client.Join((string)request["world"]!)).LastTick;
        case "step":
            Gather(request);
            var queries = request["queries"] is null ? null : Each(request["queries"], ReadQuery);
            var want = request["want"] is null ? Want.All : Want.All | Want.Ground;
            (previous, latest) = (latest, world.Step((double?)request["dt"] ?? 0, want, queries));
            return Write(latest, queries?.Length ?? 0);
        case "read_previous_tick":
            return previous.Moved.Length;
        case "allocated_by_steps":
            var before = GC.GetAllocatedBytesForCurrentThread();
            for (var step = 0; step < 100; step++)
            {
                world.Move(body!.Value, 1, 0);
                _ = world.Step().Moved[0];
            }
            var after = GC.GetAllocatedBytesForCurrentThread();
            return after - before;
        case "size_of":
            var type = typeof(World).Assembly.GetType($"Collide.{request["type"]}", throwOnError: true)!;
            return typeof(Unsafe).GetMethod(nameof(Unsafe.SizeOf))!.MakeGenericMethod(type).Invoke(null, null);
        case "submit":
            Gather(request);
            return world.Submit();
        case "query":
            return world.Query(Each(request["queries"], ReadQuery)).Select(found => found.Select(Write));
        case "state":
            var ids = request["ids"] is null ? null : Each(request["ids"], id => (ulong)id);
            var state = world.State((ulong?)request["at"], ids);
            var contacts = state.Contacts.Select(c => new { a = c.A, b = c.B, since = c.Since });
            return new { tick = state.Tick, bodies = state.Bodies.Values.Select(Write), contacts };
        case "events":
            return Write(world.Events((ulong?)request["first"], (ulong?)request["last"], body));
        case "contacts":
            return world.Contacts(body: body).Select(c => new ulong?[] { c.A, c.B, c.Begin, c.End > 0 ? c.End : null });
        case "track":
            return world.Track(body!.Value).Select(point => new[] { point.Tick, point.Pos.X, point.Pos.Y });
        case "call":
            return world.Call((string)request["name"]!, request["fields"]!.AsObject());
        case "subscribe":
            subscription = world.Subscribe(ReadTopic(request), (ulong?)request["from_tick"] ?? 0);
            return null;
        case "drain":
            return Write(Drain((ulong?)request["until"] ?? 0));
        case "next_json":
            return subscription!.NextJson(timeout);
        case "on":
            (subscription ?? (Callbacks)world).On(body!.Value, Note, Note, Note);
            return null;
        case "finish_match":
            return world.Finish();
        case "has_ended":
            return subscription!.Finished;
        case "follow":
            follower?.Dispose();
            var topic = request["stream"] is null ? null : ReadTopic(request);
            follower = client.Follow(topic, (string?)request["token"], (bool?)request["skip_finished"] ?? false);
            return null;
        case "next_match_event":
            return follower!.Next(timeout) is { } e
                ? new object[] { Name(e.Type), e.World, e.Uid, e.Labels, e.Tick, Write(e.Events) }
                : null;
        case "token":
            return follower!.Token;
        case "marked_bodies":
            return world.Events().Where(each => each.Type == EventType.Mark).Select(mark => mark.Bodies);
        case "uids":
            return new[] { world.Uid, subscription?.Uid };
        case "touched":
            return touches;
        default:
            throw new NotSupportedException(request.ToJsonString());
    }
}

void Note(Touch touch) => touches.Add(new object[]
{
    touch.Contact.Tick, Name(touch.Contact.Type), touch.Body, touch.Other, touch.OtherLayer, Write(touch.Normal),
});

void Gather(JsonNode commands)
{
    foreach (var id in Each(commands["despawn"], id => (ulong)id))
        world.Despawn(id);
    foreach (var body in Each(commands["spawn"], ReadBody))
        world.Spawn(body);
    foreach (var change in Each(commands["set"], change => change))
    {
        if (change["cells"] is { } cells)
            world.SetCells((ulong)change["id"]!, Each(cells, c => new Cell((uint)c[0]!, (uint)c[1]!, (uint)c[2]!)));
        else
            world.Set(ReadBody(change), ReadClear(change));
    }
    if (commands["packed"] is not null)
        world.Move(Each(commands["move"], ReadIntent));
    else
        Array.ForEach(Each(commands["move"], ReadIntent), move => world.Move(move.Id, move.Dx, move.Dy));
    foreach (var push in Each(commands["push"], ReadIntent))
        world.Push(push.Id, push.Dx, push.Dy);
    foreach (var id in Each(commands["drop_through"], id => (ulong)id))
        world.DropThrough(id);
    foreach (var mark in Each(commands["mark"], mark => mark))
        world.Mark((string)mark["type"]!, mark["data"], Each(mark["bodies"], id => (ulong)id));
}

// The other libraries throw where this one gives an Undone or Pruned event.
List<Event> Drain(ulong until)
{
    static bool IsBreak(Event e) => e.Type is EventType.Undone or EventType.Pruned;
    do
    {
        foreach (var arrived in subscription!.Drain(TimeSpan.FromMilliseconds(until > 0 ? 10 : 0)))
            undrained.Enqueue(arrived);
    } while (subscription.Tick < until && !subscription.Finished && !undrained.Any(IsBreak));
    var drained = new List<Event>();
    while (undrained.TryPeek(out var next) && !(IsBreak(next) && drained.Count > 0))
    {
        if (IsBreak(undrained.Dequeue()))
            throw new CollideException(next.Type == EventType.Undone ? ErrorCode.Undone : ErrorCode.NotRecorded, "", "", next.Tick);
        drained.Add(next);
    }
    return drained;
}
