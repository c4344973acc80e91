package io.gidwatch.feed.store;

/** Where a page ended, in a list that is ordered by a number and then by a key. */
public record Place(long number, String key) {
    /**
     * Reads what {@link #toString} wrote.
     *
     * @throws IllegalArgumentException if it is anything else
     */
    public static Place parse(String text) {
        String[] parts = text.split("_", 2);
        if (parts.length < 2 || !parts[0].matches("-?\\d{1,18}")) {
            throw new IllegalArgumentException("is not from the Link header of an earlier page");
        }
        return new Place(Long.parseLong(parts[0]), parts[1]);
    }

    @Override
    public String toString() {
        return number + "_" + key;
    }
}
