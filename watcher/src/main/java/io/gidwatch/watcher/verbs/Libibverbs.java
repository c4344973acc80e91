package io.gidwatch.watcher.verbs;

import com.sun.jna.Library;
import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;

/** The functions of rdma-core's libibverbs that the watcher calls. */
interface Libibverbs extends Library {
    @Nullable
    Pointer ibv_get_device_list(int[] count);

    void ibv_free_device_list(Pointer list);

    String ibv_get_device_name(Pointer device);

    @Nullable
    Pointer ibv_open_device(Pointer device);

    int ibv_close_device(Pointer context);

    int ibv_get_async_event(Pointer context, int[] event);

    void ibv_ack_async_event(int[] event);

    /** Since rdma-core 32. Returns the number of entries, or a negative errno. */
    long _ibv_query_gid_table(Pointer context, Pointer entries, long most, int flags, long entryBytes);
}
