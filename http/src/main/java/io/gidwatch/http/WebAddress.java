package io.gidwatch.http;

import com.google.common.base.Ascii;
import java.net.URI;
import java.net.URISyntaxException;

/** The addresses that a site may configure. */
public final class WebAddress {
    public static final String FORM = "an http:// or https:// address, with no user name or password before the host";

    private WebAddress() {}

    public static boolean isOne(String url) {
        try {
            URI address = new URI(url);
            return Ascii.toLowerCase(String.valueOf(address.getScheme())).matches("https?")
                    && address.getHost() != null
                    && address.getPort() <= 0xffff
                    && address.getRawUserInfo() == null;
        } catch (URISyntaxException e) {
            return false;
        }
    }
}
