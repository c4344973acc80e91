package io.gidwatch.server.topics;

import java.util.List;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourceType;

/**
 * Allows one operation on some of a cluster's topics, groups or transactional ids.
 *
 * @param suffixes their names after the cluster's prefix
 */
record Rule(AclOperation operation, ResourceType resource, PatternType pattern, List<String> suffixes) {}
