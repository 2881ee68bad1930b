using System.Runtime.InteropServices;

namespace Collide;

// The structs of collide/client.h, field for field.
internal static unsafe partial class Native
{
    public struct List<T> where T : unmanaged
    {
        public T* Items;
        public nuint Count;

        public readonly ReadOnlySpan<T> Span => new(Items, checked((int)Count));
    }

    public struct Error
    {
        public ErrorCode Code;
        public ulong Tick;
        public fixed byte Path[128];
        public fixed byte Message[384];
    }

    public struct ClientOptions
    {
        public nint Endpoint, Publish, ServerKey, SecretKey;
        public int TimeoutMs, ConnectMs;
        private fixed ulong reserved[8];
    }

    public struct DaemonOptions
    {
        public nint Program, Data, Files, Arguments;
        public int TimeoutMs;
        private fixed ulong reserved[8];
    }

    public struct OpenOptions
    {
        public double TickRate, CellSize;
        public ulong KeepTicks, KeepBytes;
        public uint Precision;
        public Direction Down;
        public Clock Clock;
        public nint* Labels;
        private fixed ulong reserved[7];
    }

    public struct TileShapeDef
    {
        public Vec* Polygon;
        public Box* Boxes;
        public uint Count, Value;
        public Direction OneWay;
        private fixed ulong reserved[2];
    }

    public struct BodyDef
    {
        public ulong Id, Parent;
        public Vec Pos, Size, Offset, Velocity, Remainder, PushRemainder;
        public double Radius, Mass, Bounciness;
        public Box* Boxes;
        public byte* Cells;
        public nint Tag;
        public uint Count, Columns, Layer, Mask, Group, Ttl;
        public Kind Kind;
        public Response Response;
        public Direction OneWay;
        public Fields Zeros;
        public bool Solid, Ghost, Disabled;
        public Vec* Polygon, Chain;
        public TileShapeDef* TileShapes;
        public uint TileShapeCount, StoppedBy;
        public double Angle, MaxSlope, StepHeight, Nudge;
        private fixed ulong reserved[8];
    }

    public enum QueryType { Ray, Cast, Overlap, Nearest }

    [Flags]
    public enum QueryZeros : uint { Mask = 1, Within = 2, At = 4 }

    public struct QueryDef
    {
        public QueryType Type;
        public uint Mask;
        public Vec Pos, To, Size;
        public double Radius, Within, At;
        public ulong* Ignore;
        public uint IgnoreCount, Count;
        public bool All;
        public QueryZeros Zeros;
        public Vec* Polygon;
        public uint CornerCount, Cover;
        public double Angle;
        private fixed ulong reserved[4];
    }

    public struct Found
    {
        public ulong Id;
        public double Time, Distance;
        public Vec Point, Normal;
        public Cell Cell;
        public bool HasMoreCells;
        public List<Cell> Cells;
        private fixed ulong reserved[2];
    }

    public struct EventData
    {
        public EventType Type;
        public EndReason Reason;
        public ulong Tick, Pair, A, B, Since;
        public uint LayerA, LayerB;
        public Vec Normal, Point;
        public double Depth, Time;
        public Vec Velocity;
        public Cell Cell;
        public bool HasVelocity;
        public nint Mark, Json;
        public List<ulong> Bodies;
        private fixed ulong reserved[2];
    }

    public struct StepOptions
    {
        public double Dt;
        public Want Want;
        public uint QueryCount;
        public QueryDef* Queries;
        private fixed ulong reserved[4];
    }

    public struct Records
    {
        public byte* Bytes;
        public nuint Count, Stride;
    }

    public struct TickData
    {
        public ulong Tick, Hash;
        public double Unit;
        public Records Moved, Hits, Begins, Continues, Ends, Despawned, Crushed, AtEdge, Skipped;
        public nuint EventCount;
        public List<Found>* Answers;
        public nuint AnswerCount;
        public List<byte> Reply;
        public Records Ground;
    }

    public struct SnapshotOptions
    {
        public ulong At;
        public ulong* Ids;
        public nuint IdCount;
        public Vec AreaPos, AreaSize;
        private fixed ulong reserved[4];
    }

    public struct SnapshotData
    {
        public ulong Tick, Hash;
        public List<byte> Data;
    }

    public struct LocalFunctions
    {
        public nint Create, Destroy, Call;
    }

    public struct StateData
    {
        public ulong Tick, Hash;
        public List<BodyDef> Bodies;
        public List<EventData> Contacts;
    }

    public struct Range
    {
        public ulong From, To;
        public ulong* Body, Pair;
        private fixed ulong reserved[4];
    }

    public struct SubscribeOptions
    {
        public nint Topic;
        public ulong From;
        public uint QueueLimit;
        private fixed ulong reserved[4];
    }

    public enum MessageType { None, Tick, Undone, Pruned }

    public struct Message
    {
        public MessageType Type;
        public ulong Tick, Since;
        public nint Fields;
        public nuint FieldsSize;
        private fixed ulong reserved[2];
    }

    public struct FollowOptions
    {
        public nint Topic, Token;
        public bool SkipFinished;
        private fixed ulong reserved[4];
    }

    public struct MatchEventData
    {
        public MatchEventType Type;
        public nint World, Uid, Labels;
        public ulong Tick;
        public List<EventData> Events;
        public nint Fields;
        public nuint FieldsSize;
        private fixed ulong reserved[2];
    }

    public static string? Text(nint text) => Marshal.PtrToStringUTF8(text);

    public static void Check(ErrorCode code, Error* error)
    {
        if (code != 0)
            throw new CollideException(code, Text((nint)error->Message)!, Text((nint)error->Path)!, error->Tick);
    }

    /// <summary>The C library's timeouts: negative for ever, and never zero by rounding.</summary>
    public static int Milliseconds(TimeSpan time) =>
        (int)Math.Clamp(Math.Ceiling(time.TotalMilliseconds), -1, int.MaxValue);

    public static T[]? ArrayOrNull<T>(T* items, uint count) where T : unmanaged =>
        items is null ? null : new ReadOnlySpan<T>(items, (int)count).ToArray();

    public static TOut[] Convert<TIn, TOut>(List<TIn> list, Func<TIn, TOut> convert) where TIn : unmanaged
    {
        var converted = new TOut[list.Count];
        for (var index = 0; index < converted.Length; index++)
            converted[index] = convert(list.Items[index]);
        return converted;
    }
}

/// <summary>Native copies of what one call's structs point to.</summary>
internal sealed unsafe class Scratch : IDisposable
{
    private List<nint>? blocks;

    public nint Text(string? text) =>
        text is null ? 0 : (nint)Copy<byte>(System.Text.Encoding.UTF8.GetBytes(Whole(text) + '\0'));

    /// <summary>Never null, even when empty.</summary>
    public T* Copy<T>(ReadOnlySpan<T> items) where T : unmanaged
    {
        var block = (T*)NativeMemory.Alloc((nuint)items.Length, (nuint)sizeof(T));
        (blocks ??= []).Add((nint)block);
        items.CopyTo(new Span<T>(block, items.Length));
        return block;
    }

    public T* CopyOrNull<T>(T[]? items) where T : unmanaged => items is null ? null : Copy<T>(items);

    public TOut* Copy<TIn, TOut>(TIn[] items, Func<TIn, Scratch, TOut> convert) where TOut : unmanaged =>
        Copy<TOut>(Array.ConvertAll(items, item => convert(item, this)));

    /// <summary>C would read only up to a NUL, and so take one name for another.</summary>
    public static string Whole(string text) =>
        text.Contains('\0') ? throw new ArgumentException("text cannot hold a NUL character") : text;

    public void Dispose() => blocks?.ForEach(block => NativeMemory.Free((void*)block));
}
