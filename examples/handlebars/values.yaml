# Parameters for trying the example.
name: hello
namespace: default
