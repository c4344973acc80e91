package io.gidwatch.schemas;

import org.apache.avro.specific.SpecificRecordBase;
import org.apache.avro.util.ClassSecurityValidator;

/**
 * The base of every generated record. Avro instantiates only classes that it has been told to trust, even to fill in a
 * builder's defaults. Telling it here spares every program that uses the records from doing so.
 */
public abstract class TrustedRecord extends SpecificRecordBase {
    static {
        ClassSecurityValidator.setGlobal(ClassSecurityValidator.composite(
                ClassSecurityValidator.getGlobal(), type -> type.getName().startsWith("io.gidwatch.schemas.")));
    }

    protected TrustedRecord() {}
}
