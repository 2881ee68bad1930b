namespace Collide;

/// <summary>The protocol's error codes, and two of the client's own.</summary>
public enum ErrorCode
{
    Malformed = 1,
    Invalid,
    NoWorld,
    Conflict,
    WrongTick,
    NotRecorded,
    Limit,
    Busy,
    Storage,
    Forbidden,

    /// <summary>No answer came in time. The request may have been carried out.</summary>
    Unreachable,

    /// <summary>Ticks that this client saw are gone, or their whole world is.</summary>
    Undone,
}

public sealed class CollideException(ErrorCode code, string message, string path, ulong tick)
    : Exception(path.Length > 0 ? $"{path}: {message}" : message)
{
    public ErrorCode Code { get; } = code;

    /// <summary>The field at fault, such as "spawn[1].size", or empty.</summary>
    public string Path { get; } = path;

    /// <summary>With WrongTick and Undone: the tick that the world is at.</summary>
    public ulong Tick { get; } = tick;
}
