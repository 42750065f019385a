# Parameters for trying the sample app. `deployer package` leaves this file out of the image.
name: sample
namespace: default
