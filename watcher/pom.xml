<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.gidwatch</groupId>
    <artifactId>gidwatch</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>gidwatch-watcher</artifactId>
  <description>Listens to one node and publishes what it sees</description>

  <dependencies>
    <dependency>
      <groupId>io.gidwatch</groupId>
      <artifactId>gidwatch-schemas</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gidwatch</groupId>
      <artifactId>gidwatch-roce</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gidwatch</groupId>
      <artifactId>gidwatch-http</artifactId>
    </dependency>
    <dependency>
      <groupId>io.vertx</groupId>
      <artifactId>vertx-core</artifactId>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
