using System.Numerics;
using System.Runtime.InteropServices;

namespace Collide;

// The records of collide/packed.h. They lie unaligned in a reply, hence Pack = 1.

/// <summary>A body's requested movement for one tick, in the game's units.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
public readonly record struct Intent(ulong Id, float Dx, float Dy);

/// <summary>A point in whole steps. Tick.ToUnits turns it into the game's units.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
public readonly record struct Steps(int X, int Y);

[StructLayout(LayoutKind.Sequential, Pack = 1)]
public readonly record struct Moved(ulong Id, Steps Pos);

/// <summary>Body Id was blocked by Other, whose surface has this normal.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
public readonly struct Hit
{
    private const ushort HasCell = 1, HasVelocity = 2;

    public readonly ulong Id, Other;
    public readonly Vector2 Normal;
    public readonly Steps Point;
    public readonly float Time;
    private readonly ushort flags, cellValue;
    private readonly uint cellColumn, cellRow;
    private readonly Vector2 velocity;

    /// <summary>The tile that was met, if Other is a tile map.</summary>
    public Cell? Cell => (flags & HasCell) != 0 ? new(cellColumn, cellRow, cellValue) : null;

    /// <summary>The new velocity, if it changed.</summary>
    public Vector2? Velocity => (flags & HasVelocity) != 0 ? velocity : null;
}

/// <summary>Actor Id stands on Other, whose surface has this normal.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1, Size = 40)]
public readonly struct Ground
{
    public readonly ulong Id, Other;
    public readonly Vector2 Normal;
    private readonly Cell cell;

    /// <summary>The tile that it stands on, if Other is a tile map.</summary>
    public Cell? Cell => cell.Value == 0 ? null : cell;
}

/// <summary>A is less than B, the normal points from A to B, and Depth is in steps.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
public readonly record struct Begin(
    ulong Pair, ulong A, ulong B, uint LayerA, uint LayerB, Vector2 Normal, uint Depth, float Time,
    Steps Point);

[StructLayout(LayoutKind.Sequential, Pack = 1)]
public readonly struct Continue
{
    public readonly ulong Pair, A, B;
    public readonly uint LayerA, LayerB;
    public readonly Vector2 Normal;
    public readonly uint Depth;
    private readonly uint reserved;
    public readonly ulong Since;
}

[StructLayout(LayoutKind.Sequential, Pack = 1, Size = 48)]
public readonly record struct End(
    ulong Pair, ulong A, ulong B, uint LayerA, uint LayerB, ulong Since, EndReason Reason);
