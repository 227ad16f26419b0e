#include "runtime/machine.h"

#include "runtime/devices/cpu/rapl.h"
#include "runtime/error.h"

namespace sprat::runtime {

std::string device_name(int index) { return index == host ? "cpu" : text("gpu", index - 1); }

Machine::Machine(Hardware hardware, std::function<void()> after_opening, bool keeps_journal)
    : clock_(std::move(hardware.clock)), journal_(*clock_, static_cast<int>(hardware.devices.size()), keeps_journal),
      why_no_gpu_(std::move(hardware.why_no_gpu)), after_opening_(std::move(after_opening)),
      powercap_(std::move(hardware.powercap)) {
    for (auto &device : hardware.devices)
        processors_.push_back(std::make_unique<Processor>(std::move(device), size(), *clock_));
    for (const int gpu : hardware.other_ranks_gpus) (*this)[gpu].is_other_ranks = true;
    is_simulated_ = (*this)[host].device->metered().has_value();
    open(host);
    if (hardware.has_loaded_driver && after_opening_) after_opening_();
}

int Machine::index_of(const Device &device) const {
    int index = host;
    while (processors_.at(index)->device.get() != &device) ++index;
    return index;
}

void Machine::use_meters() {
    metering_ = true;
    Processor &cpu = (*this)[host];
    cpu.meter.start(counter(host), Meter::Start::Here);
    if (!cpu.meter.tally().started) cpu.meter.stop(); // most machines have none, or keep it for root
}

std::unique_ptr<EnergyCounter> Machine::counter(int index) {
    return index == host && !powercap_.empty() ? make_rapl_counter(powercap_) : (*this)[index].device->counter();
}

void Machine::open(int index) {
    Processor &processor = (*this)[index];
    if (processor.opened_at) return;
    const Seconds start = now();
    // What the card draws while closed can be read only before opening. Waiting for that, some 20 ms, is worth it if
    // the card has been closed for long enough to matter.
    const Meter::Start how = start > Seconds(0.5) ? Meter::Start::Here : Meter::Start::InBackground;
    if (metering_) processor.meter.start(counter(index), how);
    try {
        processor.device->open();
    } catch (const Error &) {
        processor.meter.stop();
        throw;
    }
    processor.opened_at = start;
    journal_.opened(index);
    if (after_opening_ && !processor.device->survives_exit()) after_opening_();
}

void Machine::close(int index) {
    Processor &processor = (*this)[index];
    if (!processor.is_open()) return;
    processor.milestones.clear();
    processor.pool.trim();
    processor.device->close();
    processor.meter.stop();
    processor.closed_at = now();
    journal_.closed(index);
}

void Machine::copy(int to, int from, const Transfer &transfer, std::optional<long> last_use) {
    const long use = last_use.value_or(std::numeric_limits<long>::max());
    if (to == from) {
        (*this)[to].device->copy(transfer);
    } else if (from == host) {
        if (const std::optional<long> mark = (*this)[to].milestones.after(use))
            (*this)[to].device->upload_after(*mark, transfer);
        else
            (*this)[to].device->upload(transfer);
        (*this)[to].bytes_in += transfer.bytes();
        journal_.transfer(to, true, transfer.bytes());
    } else if (to != host) {
        (*this)[from].device->wait();
        (*this)[to].device->copy_from_peer(transfer);
        (*this)[to].bytes_in += transfer.bytes();
        (*this)[from].bytes_out += transfer.bytes();
        journal_.transfer(to, true, transfer.bytes());
    } else {
        (*this)[host].device->wait(); // a launch that it holds back may still need that memory
        if (const std::optional<long> mark = (*this)[from].milestones.after(use))
            return (*this)[from].device->await(*mark), download_awaited(from, transfer);
        (*this)[from].device->download(transfer);
        (*this)[from].bytes_out += transfer.bytes();
        journal_.transfer(from, false, transfer.bytes());
    }
}

void Machine::download_awaited(int from, const Transfer &to_host) {
    (*this)[from].device->download_awaited(to_host);
    (*this)[from].bytes_out += to_host.bytes();
    journal_.transfer(from, false, to_host.bytes());
}

} // namespace sprat::runtime
