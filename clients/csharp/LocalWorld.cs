using System.Runtime.InteropServices;

namespace Collide;

/// <summary>
/// A world in this process, on the same core as the daemon's. It keeps no log or queue, so history,
/// Submit and Subscribe are refused.
/// </summary>
public sealed unsafe class LocalWorld : World
{
    private LocalWorld(Client client, nint handle) : base(client, "local", handle) { }

    /// <summary>An empty world at tick 0.</summary>
    /// <param name="settings">Those of the clock and the log mean nothing here.</param>
    /// <param name="rewindTicks">How far it can go back, and queries can look back: 120.</param>
    public static LocalWorld Open(Settings? settings = null, uint rewindTicks = 0)
    {
        var library = Native.LocalLibrary;
        var functions = new Native.LocalFunctions
        {
            Create = NativeLibrary.GetExport(library, "collide_local_create"),
            Destroy = NativeLibrary.GetExport(library, "collide_local_destroy"),
            Call = NativeLibrary.GetExport(library, "collide_local_call"),
        };
        using var scratch = new Scratch();
        var options = (settings ?? new()).ToNative(scratch);
        Native.Error error;
        nint client, world;
        Native.Check(
            Native.collide_open_local(&functions, &options, rewindTicks, &client, &world, &error), &error);
        return new(new(client), world);
    }

    /// <summary>The oldest tick that it can rewind to.</summary>
    public ulong FirstTick
    {
        get
        {
            Native.Error error;
            ulong tick;
            Native.Check(Native.collide_rewind_start_local(Handle, &tick, &error), &error);
            return tick;
        }
    }

    /// <summary>Takes on a snapshot's Data, with its tick rate, precision and Down.</summary>
    public void Restore(ReadOnlySpan<byte> data)
    {
        Native.Error error;
        fixed (byte* first = data)
            Native.Check(Native.collide_restore_local(Handle, first, (nuint)data.Length, &error), &error);
    }

    /// <summary>Goes back to a recent tick, as if the later ones had never been.</summary>
    public void Rewind(ulong tick)
    {
        Native.Error error;
        Native.Check(Native.collide_rewind_local(Handle, tick, &error), &error);
    }

    /// <summary>Makes the next tick from the Bytes of another world's, made with Want.Exact.</summary>
    public void Apply(ReadOnlySpan<byte> tick)
    {
        Native.Error error;
        fixed (byte* first = tick)
            Native.Check(Native.collide_apply_local(Handle, first, (nuint)tick.Length, &error), &error);
    }

    /// <summary>Frees the world.</summary>
    public override void Dispose() => client.Dispose();
}
