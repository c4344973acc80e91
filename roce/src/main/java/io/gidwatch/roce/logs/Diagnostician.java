package io.gidwatch.roce.logs;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.Subnet;
import io.gidwatch.roce.logs.Diagnosis.Suspect;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Tries the rules from the strongest evidence to the weakest, and takes the first that holds.
 *
 * <p>An error that shows an empty GID outranks everything. Then come causes outside the network, since a dead process
 * makes its peers log the same errors as a dead link. Then what happened to ports, and what connection errors suggest.
 * Retry errors by themselves decide nothing.
 */
final class Diagnostician {
    private static final String GIVE_DUMPS =
            "Pass both ends' show_gids with --gids, in files named after the hosts, or run there: gidwatch check";

    private final Evidence evidence;

    Diagnostician(Evidence evidence) {
        this.evidence = evidence;
    }

    Conclusion conclusion() {
        GidRules gids = new GidRules(evidence);
        EventRules events = new EventRules(evidence);
        OtherRules others = new OtherRules(evidence);
        return events.portStillDown()
                .or(gids::proof)
                .or(others::certain)
                .or(events::conclusion)
                .or(this::deviceRemoved)
                .or(gids::indication)
                .or(() -> evidence.has(Kind.NO_PATH) || evidence.has(Kind.INVALID) ? Optional.empty() : others.likely())
                .or(gids::unroutable)
                .or(this::noPath)
                .or(gids::invalidArgument)
                .or(this::retries)
                .or(others::lastResort)
                .or(this::unexplained)
                .orElseGet(this::noFailure);
    }

    private Optional<Conclusion> deviceRemoved() {
        List<Sighting> removed = evidence.of(Kind.DEVICE_REMOVED);
        List<Suspect> suspects = Conclusion.loggers(removed);
        return removed.isEmpty()
                ? Optional.empty()
                : Optional.of(new Conclusion(
                        Cause.OTHER,
                        "Not a GID fault: the RDMA device was removed" + Conclusion.on(suspects) + ".",
                        suspects,
                        removed,
                        List.of("Look in that node's dmesg for a driver restart, or a bond that was taken apart.")));
    }

    private Optional<Conclusion> noPath() {
        List<Sighting> failures = evidence.of(Kind.NO_PATH);
        if (failures.isEmpty()) {
            return Optional.empty();
        }
        Sighting first = failures.get(0);
        Paths paths = new Paths(failures, evidence);
        int index = evidence.index(first);
        Optional<Gid> local = first.message().localGid();
        Optional<Gid> remote = first.message().remoteGid();
        boolean oldDefault = index < 0
                && evidence.has(Kind.ADDRESS)
                && !GidRules.oldNccl(evidence).isEmpty();
        boolean dumped = !evidence.tables().at(first.host(), first.device()).isEmpty();
        if (remote.isEmpty() && !dumped && (index == 0 || index == 1 || oldDefault)) {
            return Optional.of(new Conclusion(
                    Cause.UNKNOWN,
                    "Cannot tell: a peer could not be reached from index " + Math.max(index, 0)
                            + ". On many NICs that index is link-local, and wrong. If it is right, the fabric has no path.",
                    paths.suspects(),
                    Conclusion.both(
                            failures, evidence.pin(first.host()).stream().toList()),
                    List.of(GIVE_DUMPS)));
        }
        String from = new Suspect(first.host(), first.device(), "")
                + local.map(gid -> " (" + gid + ")").orElse("");
        String summary =
                "Fabric fault, not a GID fault: there is no path" + (from.isBlank() ? "" : " from " + from.strip())
                        + remote.map(gid -> " to " + gid).orElse(" to a peer") + ".";
        List<String> advice = new ArrayList<>();
        advice.add("Ping the peer's address from that NIC's interface, and check routes, VLANs and ARP.");
        boolean otherRail = local.flatMap(gid ->
                        remote.map(peer -> !new Subnet(gid, gid.isIpv4() ? 120 : 64).contains(peer)))
                .orElse(false);
        if (otherRail) {
            advice.add(
                    "The two seem to be on different rails. If rails are not routed to one another, set NCCL_CROSS_NIC=0.");
        }
        if (remote.isEmpty() && !dumped) {
            advice.add("The line does not show the GIDs. To rule them out, run on both ends: gidwatch check");
        }
        return Optional.of(new Conclusion(
                Cause.FABRIC, summary, otherRail ? paths.hub().stream().toList() : paths.suspects(), failures, advice));
    }

    private Optional<Conclusion> retries() {
        List<Sighting> failures = evidence.of(Kind.RETRIES);
        if (failures.isEmpty()) {
            return Optional.empty();
        }
        Paths paths = new Paths(failures, evidence);
        String who =
                paths.hub().map(hub -> "most failed connections lead to " + hub).orElse("a peer stopped answering");
        List<String> advice = new ArrayList<>();
        advice.add("Look at both ends for a process that died first, and in dmesg for a link flap.");
        if (evidence.tables().all().isEmpty()) {
            advice.add(GIVE_DUMPS);
        }
        if (!GidRules.oldNccl(evidence).isEmpty() && !evidence.has(Kind.PIN)) {
            advice.add(
                    "NCCL before 2.21 uses index 0 unless NCCL_IB_GID_INDEX is set, and on RoCE that is seldom right.");
        }
        advice.add(
                "If both ends are well, check the fabric, and that NCCL_IB_TIMEOUT and NCCL_IB_RETRY_CNT are not too low.");
        return Optional.of(new Conclusion(
                Cause.UNKNOWN,
                "Cannot tell: " + who + ". A dead process, a link, the fabric and a lost GID all look like this.",
                paths.suspects(),
                failures,
                advice));
    }

    private Optional<Conclusion> unexplained() {
        List<Sighting> rdma = evidence.where(Kind::isRdmaFailure);
        List<Sighting> failures = (rdma.isEmpty() ? evidence.where(Kind::isFailure) : rdma)
                .stream()
                        .filter(failure -> failure.kind().role == Kind.Role.TRAFFIC || !Evidence.wentOn(failure.last()))
                        .toList();
        String advice = evidence.has(Kind.ADDRESS) || !rdma.isEmpty()
                ? "Give the logs of all ranks: the cause is often on a host that is missing here."
                : "Give the logs of all ranks, from a run with NCCL_DEBUG=INFO.";
        return Evidence.earliest(failures)
                .map(first -> new Conclusion(
                        Cause.UNKNOWN,
                        "Cannot tell: " + first.kind().meaning + ", and the log does not say why.",
                        List.of(),
                        evidence.of(first.kind()),
                        first.kind().role == Kind.Role.CONNECTING
                                ? List.of(
                                        advice,
                                        "Compare both ends' MTU, RoCE version, NCCL_IB_TC and NCCL_IB_FIFO_TC.",
                                        GIVE_DUMPS)
                                : List.of(advice)));
    }

    private Conclusion noFailure() {
        return new Conclusion(
                Cause.NONE,
                "No failure shows in this log.",
                List.of(),
                List.of(),
                evidence.where(kind -> true).isEmpty()
                        ? List.of(
                                "It has no message that gidwatch knows. If the job did fail, run it with NCCL_DEBUG=INFO.")
                        : List.of());
    }
}
