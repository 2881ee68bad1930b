using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[assembly: DisableRuntimeMarshalling]

namespace Collide;

/// <summary>The functions of collide/client.h.</summary>
internal static unsafe partial class Native
{
    private const string Library = "libcollide-client.so.2";

    private static readonly Lazy<nint> localLibrary =
        new(() => Load("libcollide-local.so.1", "COLLIDE_LOCAL_LIBRARY"), LazyThreadSafetyMode.PublicationOnly);

    static Native() =>
        NativeLibrary.SetDllImportResolver(typeof(Native).Assembly, (_, _, _) => Load(Library, "COLLIDE_LIBRARY"));

    public static nint LocalLibrary => localLibrary.Value;

    /// <summary>Tries the variable's path, then the copy that came with collided, then the system's.</summary>
    private static nint Load(string library, string variable)
    {
        if (Environment.GetEnvironmentVariable(variable) is { Length: > 0 } named)
            return NativeLibrary.Load(named);
        var beside = (Environment.GetEnvironmentVariable("PATH") ?? "")
            .Split(Path.PathSeparator, StringSplitOptions.RemoveEmptyEntries)
            .Select(folder => Path.Join(folder, "collided"))
            .Prepend(Environment.GetEnvironmentVariable("COLLIDED"))
            .Where(File.Exists)
            .Take(1)
            .Select(program => Path.GetDirectoryName(Path.GetFullPath(program!)))
            .SelectMany(folder => new[] { Path.Join(folder, library), Path.Join(folder, "../lib", library) });
        foreach (var path in beside.Prepend(Path.Join(AppContext.BaseDirectory, library)).Append(library))
        {
            if (NativeLibrary.TryLoad(path, out var handle))
                return handle;
        }
        throw new DllNotFoundException(
            $"cannot load {library}: install collided, or put the library's path in ${variable}");
    }

    [LibraryImport(Library)]
    public static partial ErrorCode collide_connect(
        ClientOptions* options, nint* client, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_start(
        DaemonOptions* options, nint* client, Error* error);

    [LibraryImport(Library)]
    public static partial void collide_disconnect(nint client);

    [LibraryImport(Library)]
    public static partial nint collide_endpoint(nint client);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial ErrorCode collide_call_json(
        nint client, string request, nint* reply, Error* error);

    [LibraryImport(Library)]
    public static partial nint collide_to_json(nint client, nint value, nuint size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial ErrorCode collide_open(
        nint client, string name, OpenOptions* options, nint* world, Error* error);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial ErrorCode collide_join(
        nint client, string name, nint* world, Error* error);

    [LibraryImport(Library)]
    public static partial void collide_leave(nint world);

    [LibraryImport(Library)]
    public static partial ulong collide_last_tick(nint world);

    [LibraryImport(Library)]
    public static partial nint collide_uid(nint world);

    [LibraryImport(Library)]
    public static partial void collide_spawn(nint world, BodyDef* body);

    [LibraryImport(Library)]
    public static partial void collide_despawn(nint world, ulong id);

    [LibraryImport(Library)]
    public static partial void collide_set(nint world, Fields fields, BodyDef* body);

    [LibraryImport(Library)]
    public static partial void collide_set_cells(nint world, ulong id, Cell* cells, nuint count);

    [LibraryImport(Library)]
    public static partial void collide_move(nint world, ulong id, float dx, float dy);

    [LibraryImport(Library)]
    public static partial void collide_push(nint world, ulong id, float dx, float dy);

    [LibraryImport(Library)]
    public static partial void collide_drop_through(nint world, ulong id);

    [LibraryImport(Library)]
    public static partial Intent* collide_moves(nint world, nuint count);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial void collide_mark_bodies(nint world, string type, string? json, ulong* ids, nuint count);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial void collide_add_json(nint world, string json);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_submit(nint world, ulong* tick, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_ask(
        nint world, QueryDef* queries, nuint count, List<Found>* answers, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_step(
        nint world, StepOptions* options, TickData** tick, Error* error);

    [LibraryImport(Library)]
    public static partial EventData collide_event_at(TickData* tick, nuint index);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_read_state(
        nint world, ulong at, ulong* ids, nuint count, StateData* state, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_read_events(
        nint world, Range* range, List<EventData>* events, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_read_contacts(
        nint world, Range* range, List<ContactSpan>* spans, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_read_track(
        nint world, ulong id, Range* range, List<Waypoint>* track, Error* error);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial ErrorCode collide_subscribe(
        nint client, string world, SubscribeOptions* options, nint* subscriber, Error* error);

    [LibraryImport(Library)]
    public static partial void collide_unsubscribe(nint subscriber);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_drain(
        nint subscriber, int waitMs, List<EventData>* events, Error* error);

    [LibraryImport(Library)]
    public static partial ulong collide_subscriber_tick(nint subscriber);

    [LibraryImport(Library)]
    public static partial nint collide_subscriber_uid(nint subscriber);

    [LibraryImport(Library)]
    public static partial byte collide_subscriber_finished(nint subscriber);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_follow(
        nint client, FollowOptions* options, nint* follower, Error* error);

    [LibraryImport(Library)]
    public static partial void collide_unfollow(nint follower);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_follower_next(
        nint follower, int waitMs, MatchEventData* happened, Error* error);

    [LibraryImport(Library)]
    public static partial nint collide_follower_token(nint follower);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_finish(nint world, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_next_message(
        nint subscriber, int waitMs, Message* message, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_read_snapshot(
        nint world, SnapshotOptions* options, SnapshotData* snapshot, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_open_local(
        LocalFunctions* functions, OpenOptions* options, uint rewindTicks, nint* client, nint* world, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_restore_local(nint world, byte* data, nuint size, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_rewind_local(nint world, ulong tick, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_rewind_start_local(nint world, ulong* tick, Error* error);

    [LibraryImport(Library)]
    public static partial ErrorCode collide_apply_local(nint world, byte* tick, nuint size, Error* error);
}
