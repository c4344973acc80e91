package io.gidwatch.roce;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PrintableTest {
    @Test
    void nothingCanSteerATerminal() {
        String steering = "\u001b\r\n\u007f\u009b" + (char) 0x202e + (char) 0x2066 + (char) 0x2028 + (char) 0xd800;
        assertThat(Printable.line("a" + steering + "b")).isEqualTo("a?????????b");
    }

    @Test
    void wordsOfAnyScriptStay() {
        assertThat(Printable.line("nœud\t节点 🚀")).isEqualTo("nœud 节点 🚀");
    }
}
