using System.Text.Json.Nodes;

namespace Collide;

/// <summary>One world. Commands gather until the next Step or Submit, which reports any fault in them.</summary>
public unsafe partial class World : Callbacks, IDisposable
{
    private protected readonly Client client;
    private nint handle;

    internal World(Client client, string name, nint handle)
    {
        this.client = client;
        this.handle = handle;
        Name = name;
    }

    public string Name { get; }

    /// <summary>What tells this world from any other that has had its name.</summary>
    public string Uid => Native.Text(Native.collide_uid(Handle))!;

    /// <summary>The last tick that this object made, or else the one at which it joined.</summary>
    public ulong LastTick => Native.collide_last_tick(Handle);

    internal long StepCount { get; private set; }

    internal bool IsOpen => handle != 0 && client.IsOpen;

    private protected nint Handle => IsOpen ? handle : throw new ObjectDisposedException(nameof(World));

    public void Spawn(Body body)
    {
        body.CheckShape(required: true);
        using var scratch = new Scratch();
        var def = body.ToNative(scratch);
        Native.collide_spawn(Handle, &def);
    }

    /// <summary>Changes the fields that are not null, and takes away those in clear. Once a body a tick.</summary>
    public void Set(Body change, Clear clear = Clear.None)
    {
        change.CheckShape(required: false);
        using var scratch = new Scratch();
        var def = change.ToNative(scratch);
        Native.collide_set(Handle, change.Given | (Fields)clear, &def);
    }

    public void SetCells(ulong id, ReadOnlySpan<Cell> cells)
    {
        fixed (Cell* first = cells)
            Native.collide_set_cells(Handle, id, first, (nuint)cells.Length);
    }

    public void Despawn(ulong id) => Native.collide_despawn(Handle, id);

    public void Move(ulong id, float dx, float dy) => Native.collide_move(Handle, id, dx, dy);

    /// <summary>Many moves in one call. Rising ids are quickest.</summary>
    public void Move(ReadOnlySpan<Intent> intents)
    {
        if (intents.IsEmpty)
            return;
        var room = Native.collide_moves(Handle, (nuint)intents.Length);
        intents.CopyTo(new(room is null ? throw new OutOfMemoryException() : room, intents.Length));
    }

    /// <summary>Forced movement, such as wind or a blast.</summary>
    public void Push(ulong id, float dx, float dy) => Native.collide_push(Handle, id, dx, dy);

    /// <summary>For this tick, one-way faces do not exist for the body.</summary>
    public void DropThrough(ulong id) => Native.collide_drop_through(Handle, id);

    /// <summary>The game's own event, logged and published with the tick.</summary>
    /// <param name="type">Text of the game's choosing.</param>
    /// <param name="data">Any small value.</param>
    /// <param name="bodies">Up to 16 ids, in whose topics and history it then shows.</param>
    public void Mark(string type, JsonNode? data = null, ReadOnlySpan<ulong> bodies = default)
    {
        fixed (ulong* ids = bodies)
            Native.collide_mark_bodies(Handle, Scratch.Whole(type), data?.ToJsonString(), ids, (nuint)bodies.Length);
    }

    /// <summary>Ends the match for good, and gives its last tick.</summary>
    public ulong Finish()
    {
        Native.Error error;
        Native.Check(Native.collide_finish(Handle, &error), &error);
        return LastTick;
    }

    /// <summary>Commands as the protocol spells them, or the array that `collidectl import --print` writes.</summary>
    public void AddJson(string json) => Native.collide_add_json(Handle, Scratch.Whole(json));

    /// <summary>Makes the next tick from the gathered commands, exactly once, and runs the callbacks.</summary>
    /// <param name="dt">The tick's length in seconds. By default, 1 / TickRate.</param>
    /// <param name="want">The lists to send back.</param>
    /// <param name="queries">Asked after the tick, and logged with it.</param>
    public Tick Step(double dt = 0, Want want = Want.All, Query[]? queries = null)
    {
        using var scratch = queries is null ? null : new Scratch();
        var options = new Native.StepOptions
        {
            Dt = dt,
            Want = want,
            QueryCount = (uint)(queries?.Length ?? 0),
            Queries = queries is null ? null : Collide.Query.ToNative(queries, scratch!),
        };
        Native.Error error;
        Native.TickData* data;
        StepCount++;
        Native.Check(Native.collide_step(Handle, &options, &data, &error), &error);
        var tick = new Tick(this, data);
        for (nuint index = 0; HasCallbacks && index < tick.Data->EventCount; index++)
            Dispatch(Event.FromNative(Native.collide_event_at(tick.Data, index)));
        return tick;
    }

    /// <summary>Queues the gathered commands, exactly once, and gives the tick that will apply them.</summary>
    public ulong Submit()
    {
        Native.Error error;
        ulong tick;
        Native.Check(Native.collide_submit(Handle, &tick, &error), &error);
        return tick;
    }

    public Result[] Query(Query query) => Query([query])[0];

    /// <summary>One array of results for each query.</summary>
    public Result[][] Query(Query[] queries)
    {
        using var scratch = new Scratch();
        var answers = new Native.List<Native.Found>[queries.Length];
        var defs = Collide.Query.ToNative(queries, scratch);
        Native.Error error;
        fixed (Native.List<Native.Found>* first = answers)
            Native.Check(Native.collide_ask(Handle, defs, (nuint)queries.Length, first, &error), &error);
        return Array.ConvertAll(answers, Result.FromNative);
    }

    /// <summary>Follows the world from its next tick, or from a recorded one.</summary>
    public Subscription Subscribe(Topic? topic = null, ulong from = 0) =>
        new(client, Name, topic ?? Topic.Contacts, from);

    /// <summary>Any operation on this world, with its reply as the protocol gives it.</summary>
    public JsonNode Call(string op, JsonObject? fields = null)
    {
        var request = fields?.DeepClone().AsObject() ?? [];
        request["world"] = Name;
        // `open` may make the world, and so cannot name its uid.
        if (op != "open" && Uid.Length > 0)
            request["uid"] = Uid;
        try
        {
            var reply = client.Call(op, request);
            if (op == "restore")
                JoinAgain();
            return reply;
        }
        catch (CollideException error) when (error is { Code: ErrorCode.Conflict, Path: "uid" })
        {
            State(ids: []); // moves the handle to the new world, and throws Undone
            throw;
        }
    }

    private void JoinAgain()
    {
        using var joined = client.Join(Name);
        (handle, joined.handle) = (joined.handle, handle);
        StepCount++; // the last tick's data goes with the old handle
    }

    /// <summary>Frees the handle. The world lives on in the daemon.</summary>
    public virtual void Dispose()
    {
        if (IsOpen)
            Native.collide_leave(handle);
        handle = 0;
    }
}
