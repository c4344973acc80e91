package io.gidwatch.lab.bench;

import io.gidwatch.schemas.Attempt;
import io.gidwatch.schemas.AttemptKind;
import io.gidwatch.schemas.Role;
import io.gidwatch.watcher.node.PortSettings;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import java.util.Map;

/** Simulated nodes whose first port can be made to fail. */
public final class Kernels {
    public static final String NIC = "mlx5_0";
    public static final String ADDRESS = "10.0.0.1";

    private Kernels() {}

    /** On Linux this clock is the same in every process, so it runs on across a watcher's restart. */
    public static long uptimeMillis() {
        return 86_400_000 + System.nanoTime() / 1_000_000;
    }

    public static SimulatedKernel withDevices(int count) {
        SimulatedKernel kernel = new SimulatedKernel("simulated", Kernels::uptimeMillis);
        for (int i = 0; i < count; i++) {
            kernel.addDevice("mlx5_" + i, Nic.CONNECTX);
            kernel.addAddress("mlx5_" + i, "10." + i + ".0.1");
        }
        return kernel;
    }

    /** The defaults, but that every port carries jobs. */
    public static WatcherSettings settings() {
        WatcherSettings settings = new WatcherSettings();
        PortSettings compute = new PortSettings();
        compute.role = Role.COMPUTE;
        settings.ports.put("mlx5_*", compute);
        return settings;
    }

    /** A process of the job's first attempt, which holds index 3. */
    public static SimulatedProcess hold(SimulatedKernel kernel, String job) {
        SimulatedProcess holder =
                kernel.start("python", new Attempt(AttemptKind.SLURM_JOB, job, 0), Map.of("NCCL_IB_GID_INDEX", "3"));
        holder.connect(NIC, 3);
        return holder;
    }

    /** Moves the GID if it is held, and otherwise puts it back. */
    public static void readd(SimulatedKernel kernel) {
        kernel.removeAddress(NIC, ADDRESS);
        kernel.addAddress(NIC, ADDRESS);
    }
}
