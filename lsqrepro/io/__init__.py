"""Read a user's file into a numeric table. Ambiguous input raises InputError."""

lazy from lsqrepro.io.limits import MAX_TEXT_BYTES as MAX_TEXT_BYTES
