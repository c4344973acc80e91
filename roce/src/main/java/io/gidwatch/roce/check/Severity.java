package io.gidwatch.roce.check;

/** How much a finding matters, the worst first. */
public enum Severity {
    /** Jobs fail, or have failed. */
    FAULT,
    /** Jobs may fail, or the evidence does not reach to a fault. */
    WARNING,
    /** Nothing is wrong. */
    NOTE
}
