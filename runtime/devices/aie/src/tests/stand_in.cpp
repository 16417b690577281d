// A stand-in for XRT, compiled against its real headers. A mover's work is done by a callback, as late as possible and
// on memory apart from the host's, so a missing sync or a buffer that is reused too soon gives wrong results.
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_graph.h>
#include <xrt/xrt_kernel.h>

#include <cassert>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <deque>
#include <fstream>
#include <string>
#include <vector>

// What the test sets and reads. The call with the number `failing` fails, counting from one.
struct Controls {
    void (*move)(const void *context, unsigned mover, const void *input, unsigned words_in, void *output,
                 unsigned words_out);
    const void *context;
    unsigned failing, calls, open_handles, most_queued;
};

extern "C" {
Controls controls;
}

namespace {

struct Buffer {
    std::vector<char> host, device;
};

struct Run {
    struct Mover *mover;
    Buffer *buffers[2];
    unsigned words[2];
    bool queued;
};

struct Mover {
    unsigned index;
    std::deque<Run *> queue;
};

// An image is a file that holds the name of its movers.
std::string image;
bool running;

bool fails() { return ++controls.calls == controls.failing && (errno = EIO); }
int status() { return fails() ? -1 : 0; }

template <class T> void *opened(T value) {
    if (fails()) return nullptr;
    controls.open_handles++;
    return new T(value);
}

template <class T> int closed(void *handle) {
    controls.open_handles--;
    delete (T *)handle;
    return 0;
}

} // namespace

xrtDeviceHandle xrtDeviceOpen(unsigned index) { return opened(index); }
int xrtDeviceClose(xrtDeviceHandle device) { return closed<unsigned>(device); }
int xrtDeviceLoadXclbinFile(xrtDeviceHandle, const char *path) { return std::ifstream(path) >> image ? status() : -1; }
int xrtDeviceGetXclbinUUID(xrtDeviceHandle, xuid_t uuid) { return memset(uuid, 7, sizeof(xuid_t)), status(); }

xrtGraphHandle xrtGraphOpen(xrtDeviceHandle, const xuid_t uuid, const char *name) {
    assert(uuid[15] == 7 && name == std::string("tiles"));
    return opened(0);
}
int xrtGraphReset(xrtGraphHandle) { return status(); }
int xrtGraphRun(xrtGraphHandle, int iterations) { return running = iterations == -1, status(); }
int xrtGraphEnd(xrtGraphHandle, uint64_t cycles) { return assert(cycles > 0), running = false; }
void xrtGraphClose(xrtGraphHandle graph) { closed<int>(graph); }

xrtKernelHandle xrtPLKernelOpen(xrtDeviceHandle, const xuid_t, const char *name) {
    unsigned index;
    return sscanf(name, (image + ":{mover_%u}").c_str(), &index) == 1 ? opened(Mover{index, {}}) : nullptr;
}
int xrtKernelArgGroupId(xrtKernelHandle, int argument) { return assert(argument < 2), fails() ? -1 : 3; }
int xrtKernelClose(xrtKernelHandle mover) { return closed<Mover>(mover); }

xrtBufferHandle xrtBOAlloc(xrtDeviceHandle, size_t size, xrtBufferFlags flags, xrtMemoryGroup group) {
    assert(flags == XRT_BO_FLAGS_NONE && group == 3);
    return opened(Buffer{std::vector<char>(size, 1), std::vector<char>(size, 2)});
}
void *xrtBOMap(xrtBufferHandle buffer) { return fails() ? nullptr : ((Buffer *)buffer)->host.data(); }
int xrtBOFree(xrtBufferHandle buffer) { return closed<Buffer>(buffer); }

int xrtBOSync(xrtBufferHandle handle, xclBOSyncDirection direction, size_t size, size_t offset) {
    Buffer &buffer = *(Buffer *)handle;
    assert(offset == 0 && size <= buffer.host.size());
    if (direction == XCL_BO_SYNC_BO_TO_DEVICE) memcpy(buffer.device.data(), buffer.host.data(), size);
    if (direction == XCL_BO_SYNC_BO_FROM_DEVICE) memcpy(buffer.host.data(), buffer.device.data(), size);
    return status();
}

xrtRunHandle xrtRunOpen(xrtKernelHandle mover) { return opened(Run{(Mover *)mover, {}, {}, false}); }
int xrtRunClose(xrtRunHandle run) { return closed<Run>(run); }

int xrtRunSetArg(xrtRunHandle handle, int index, ...) {
    Run &run = *(Run *)handle;
    assert(!run.queued && index < 4);
    va_list value;
    va_start(value, index);
    if (index < 2) run.buffers[index] = va_arg(value, Buffer *);
    else run.words[index - 2] = va_arg(value, unsigned);
    va_end(value);
    return status();
}

int xrtRunStart(xrtRunHandle handle) {
    Run *run = (Run *)handle;
    assert(running && !run->queued);
    run->queued = true;
    run->mover->queue.push_back(run);
    controls.most_queued = std::max<unsigned>(controls.most_queued, run->mover->queue.size());
    return status();
}

ert_cmd_state xrtRunWaitFor(xrtRunHandle handle, unsigned) {
    if (fails()) return ERT_CMD_STATE_TIMEOUT;
    for (Mover *mover = ((Run *)handle)->mover; ((Run *)handle)->queued; mover->queue.pop_front()) {
        Run &run = *mover->queue.front();
        for (int i = 0; i < 2; i++) assert(8 * run.words[i] <= run.buffers[i]->device.size());
        controls.move(controls.context, mover->index, run.buffers[0]->device.data(), run.words[0],
                      run.buffers[1]->device.data(), run.words[1]);
        run.queued = false;
    }
    return ERT_CMD_STATE_COMPLETED;
}
