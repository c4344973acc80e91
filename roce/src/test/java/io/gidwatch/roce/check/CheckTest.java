package io.gidwatch.roce.check;

import static io.gidwatch.roce.dumps.Pastes.answer;
import static io.gidwatch.roce.dumps.Pastes.eachLine;
import static io.gidwatch.roce.dumps.Pastes.showGids;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.roce.dumps.Pastes;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class CheckTest {
    @Test
    void theOddHostIsNamedOnlyAgainstAMajority() throws Exception {
        String odd = eachLine("n3: ", showGids(3, 5).replace("\t2\t", "\t4\t"));

        assertThat(answer(host(1) + host(2) + odd, null))
                .isEqualTo("n1 mlx5_0:1=3; n2 mlx5_0:1=3; n3 mlx5_0:1=5 warning:GID_GAP warning:ODD_ONE_OUT");
        assertThat(answer(host(1) + odd, null)).contains("HOSTS_DIFFER").doesNotContain("ODD_ONE_OUT");
    }

    @Test
    void holesOnMostHostsCastNoDoubtOnTheSoundOne() throws Exception {
        String text = host(1) + eachLine("n2: ", showGids(2, 4)) + eachLine("n3: ", showGids(3, 4));

        assertThat(answer(text, null)).startsWith("n1 mlx5_0:1=3; n2 mlx5_0:1=4 fault:GID_HOLE");
    }

    @Test
    void aHostThatLacksAPortIsNamed() throws Exception {
        String second = host(1).replace("mlx5_0", "mlx5_1") + host(2).replace("mlx5_0", "mlx5_1");

        assertThat(answer(host(1) + host(2) + host(3) + second, null)).endsWith("n3 warning:ODD_ONE_OUT");
    }

    @Test
    void anEarlierDumpTellsALostAddressFromAnUnusedPort() throws Exception {
        String bare = showGids(1, 3).replaceAll("(?m)^.*(ffff|found).*\n", "");

        assertThat(answer(bare, null)).isEqualTo("mlx5_0:1=null warning:NO_ADDRESS");
        assertThat(since(showGids(1, 3), bare)).isEqualTo("mlx5_0:1=null fault:GID_LOST");
    }

    @Test
    void aNewAddressANewNameAndAClosedHoleAreNoFault() throws Exception {
        String sound = showGids(1, 3);

        assertThat(since(sound, sound.replace("0a01:", "0a02:"))).isEqualTo("mlx5_0:1=3 note:ADDRESS_CHANGED");
        assertThat(since(sound, sound.replace("mlx5_0", "rocep1s0"))).isEqualTo("rocep1s0:1=3");
        assertThat(since(showGids(1, 4), sound)).isEqualTo("mlx5_0:1=3 note:GID_MOVED");
    }

    @Test
    void theManualHasEveryCode() throws Exception {
        String manual = Files.readString(Path.of("../docs/check.md"));

        assertThat(Code.values()).allSatisfy(code -> assertThat(manual).contains("`" + code + "`"));
    }

    private static String host(int node) {
        return eachLine("n" + node + ": ", showGids(node, 3));
    }

    private static String since(String before, String after) throws Exception {
        return Pastes.brief(
                Check.since(Pastes.read(before).hosts(), Pastes.read(after).hosts(), null));
    }
}
