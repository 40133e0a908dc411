export { cn } from "@/lib/styled";
