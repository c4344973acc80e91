package io.gidwatch.schemas.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostListTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            n1                | n1
            gpu[08-10,12]     | gpu08 gpu09 gpu10 gpu12
            r[1-2]n[1-2]      | r1n1 r1n2 r2n1 r2n2
            a, b;c  a,        | a b c
            n[1, 3].example   | n1.example n3.example
            """)
    void expandsAsSlurmDoes(String list, String names) {
        assertThat(String.join(" ", HostList.expand(list))).isEqualTo(names);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            gpu03 gpu01 gpu02 gpu07       | gpu[01-03,07]
            n9 n10 n11 head               | head,n[9-11]
            n8 n09 n9 n10 n010            | n[8-9,09-10,010]
            r1n1.lab r1n2.lab r2n1.lab    | r1n[1-2].lab,r2n1.lab
            n12345678901 n12345678902     | n12[345678901-345678902]
            """)
    void foldsIntoAListOfTheSameNames(String names, String list) {
        assertThat(HostList.fold(List.of(names.split(" ")))).isEqualTo(list);
        assertThat(HostList.expand(list)).containsExactlyInAnyOrder(names.split(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            n[1-3                    | not a host list
            n*                       | not a host list
            n[3-1]                   | runs backwards
            n[a-c]                   | not a number
            ,                        | names no node
            n[1-999999999]           | at most 200000
            r[1-1000]n[1-1000]       | at most 200000
            """)
    void refusalNamesTheCause(String list, String cause) {
        assertThatThrownBy(() -> HostList.expand(list))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause);
    }
}
