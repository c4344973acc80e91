package io.gidwatch.lab.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gidwatch.watcher.kernel.Kernel;
import io.gidwatch.watcher.linux.LinuxKernel;
import io.gidwatch.watcher.netlink.IpNetlink.Verb;
import io.gidwatch.watcher.node.FileStore;
import io.gidwatch.watcher.node.NodeWatch;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.repair.Host;
import io.gidwatch.watcher.repair.LinuxHost;
import io.gidwatch.watcher.repair.ManualRepair;
import io.gidwatch.watcher.repair.Outcome;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs in {@link RepairIT}'s guest. For each named fault it cuts a repair off after its first change, then after its
 * second and so on, repairs again, and prints what came of it. An error that nothing catches stands in for kill -9,
 * since the guest takes many seconds to start a JVM. The second try knows only what the first has left on disk.
 */
final class CutOffRepairs {
    private static final class Killed extends Error {}

    private CutOffRepairs() {}

    public static void main(String[] faults) throws IOException {
        WatcherSettings settings = new WatcherSettings();
        Path data = Files.createTempDirectory("data");
        try (Kernel kernel = new LinuxKernel()) {
            NodeWatch baselines =
                    new NodeWatch("", "", settings, kernel, new FileStore(data), InstantSource.system(), event -> {});
            baselines.start();
            baselines.stop();
            Host host = new LinuxHost(kernel, Runnable::run);
            String entries = shell("entries");
            for (String fault : faults) {
                boolean whole = false;
                for (int changes = 1; !whole; changes++) {
                    shell(fault);
                    Outcome outcome;
                    try {
                        outcome = repair(dyingAfter(changes, host), settings, data);
                        whole = true;
                    } catch (Killed killed) {
                        outcome = repair(host, settings, data);
                    }
                    String[] after = shell("gid-table rxe0; entries").split("\n", 2);
                    System.out.printf(
                            "%s %s: %s, %s, %s%n",
                            fault,
                            whole ? "whole" : "cut off after " + changes,
                            outcome.result().isFine() ? outcome.result() : outcome.text(),
                            after[1].equals(entries) ? "same entries" : after[1],
                            after[0].replaceFirst("0=\\S+", "").strip());
                }
            }
        }
    }

    private static Outcome repair(Host host, WatcherSettings settings, Path data) throws IOException {
        return new ManualRepair(host, settings, data)
                .run(port -> true, "the test")
                .get(0);
    }

    private static Host dyingAfter(int changes, Host host) {
        AtomicInteger left = new AtomicInteger(changes);
        return (Host) Proxy.newProxyInstance(
                Host.class.getClassLoader(), new Class<?>[] {Host.class}, (proxy, method, arguments) -> {
                    Object answer;
                    try {
                        answer = method.invoke(host, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                    if (method.getName().equals("apply")
                            && arguments[0] != Verb.REHEARSE
                            && left.decrementAndGet() == 0) {
                        throw new Killed();
                    }
                    return answer;
                });
    }

    private static String shell(String script) throws IOException {
        Process bash = new ProcessBuilder("bash", "-ec", "source functions; " + script)
                .redirectErrorStream(true)
                .start();
        String output = new String(bash.getInputStream().readAllBytes(), UTF_8);
        if (bash.onExit().join().exitValue() != 0) {
            throw new IOException(script + ": " + output);
        }
        return output;
    }
}
