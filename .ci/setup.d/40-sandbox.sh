# podman, runc and the images, for the tests behind the `real-sandbox` feature.

if ! command -v podman >/dev/null || ! command -v runc >/dev/null; then
  apt-get update --quiet && apt-get install --quiet --yes --no-install-recommends podman runc
fi
.ci/images
